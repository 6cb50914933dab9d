# Each stage depends on the library folders that it imports, and no others, so that editing the
# report retrains nothing.
vars:
  - library: src/qhead

stages:
  plan:
    desc: Validate every parameter, and resolve each model to a design
    cmd: python stages/plan.py
    deps:
      - stages/plan.py
      - stages/layout.py
      - ${library}
      - my_circuits.py
    params:
      - params.yaml:
    outs:
      - data/designs
      - data/validated

  download:
    desc: Fetch or read the corpora, and split them
    cmd: python stages/download.py
    deps:
      - stages/download.py
      - stages/layout.py
      - ${library}/base
      - ${library}/tables
      - data/validated
    params: [data]
    outs: [data/splits]

  embed:
    desc: Embed each distinct text once
    cmd: python stages/embed.py
    deps:
      - stages/embed.py
      - stages/layout.py
      - ${library}/base
      - ${library}/tables
      - ${library}/features
      - data/splits
    params: [encoder]
    outs: [data/embeddings]

  pca:
    desc: Fit each feature set on the training rows, and apply it to all
    cmd: python stages/pca.py
    deps:
      - stages/pca.py
      - stages/layout.py
      - ${library}/base
      - ${library}/tables
      - ${library}/features
      - data/splits
      - data/embeddings
    params: [features]
    outs: [data/features]

  train_quantum:
    foreach: ${seeds}
    do:
      cmd: python stages/train.py quantum ${item}
      deps:
        - stages/train.py
        - stages/layout.py
        - ${library}/base
        - ${library}/circuits
        - ${library}/models
        - ${library}/training
        - data/features
        - data/designs/quantum.json
      params: [train]
      outs:
        - data/runs/quantum/${item}

  train:
    matrix:
      model: ${rivals}
      seed: ${seeds}
    cmd: python stages/train.py ${item.model} ${item.seed}
    deps:
      - stages/train.py
      - stages/layout.py
      - ${library}/base
      - ${library}/circuits
      - ${library}/models
      - ${library}/training
      - data/features
      - data/designs/${item.model}.json
    params: [train]
    outs:
      - data/runs/${item.model}/${item.seed}

  solve:
    foreach: ${rules}
    do:
      cmd: python stages/train.py ${item}
      deps:
        - stages/train.py
        - stages/layout.py
        - ${library}/base
        - ${library}/circuits
        - ${library}/models
        - ${library}/training
        - data/features
        - data/designs/${item}.json
      params: [train]
      outs:
        - data/runs/${item}/0

  evaluate_paws:
    desc: Score the QQP models on PAWS
    cmd: python stages/evaluate_paws.py
    deps:
      - stages/evaluate_paws.py
      - stages/layout.py
      - ${library}/base
      - ${library}/circuits
      - ${library}/models
      - ${library}/training
      - data/designs
      - data/features
      - data/runs
    params: [seeds]
    outs: [data/paws.safetensors]

  entanglement:
    desc: Measure each circuit before and after training
    cmd: python stages/entanglement.py
    deps:
      - stages/entanglement.py
      - stages/layout.py
      - ${library}/base
      - ${library}/circuits
      - ${library}/models
      - ${library}/stats
      - data/designs
      - data/features
      - data/runs
    params: [seeds]
    outs: [data/measures/entanglement.csv]

  hardware:
    desc: Score the circuits under shots and noise, and count their cost on a device
    cmd: python stages/hardware.py
    deps:
      - stages/hardware.py
      - stages/layout.py
      - ${library}/base
      - ${library}/circuits
      - ${library}/models
      - ${library}/training
      - ${library}/hardware
      - data/designs
      - data/features
      - data/runs
    params: [seeds, hardware]
    outs: [data/measures/hardware.csv, data/measures/transpiled.csv]

  stats:
    desc: Score every run, compare the models, and judge the paper's claims
    cmd: python stages/stats.py
    deps:
      - stages/stats.py
      - stages/layout.py
      - ${library}/base
      - ${library}/tables
      - ${library}/circuits
      - ${library}/models
      - ${library}/stats
      - data/designs
      - data/splits
      - data/embeddings
      - data/runs
      - data/paws.safetensors
      - data/measures
      - references.csv
    params: [seeds, stats, study.paper]
    outs:
      - metrics: {cache: false}

  report:
    desc: Write the report, and print the results
    cmd: python stages/report.py
    deps:
      - stages/report.py
      - stages/layout.py
      - ${library}/base
      - ${library}/tables
      - ${library}/circuits
      - ${library}/models
      - ${library}/stats
      - ${library}/hardware
      - ${library}/report
      - data/designs
      - data/splits
      - data/embeddings
      - metrics
      - references.csv
      - benchmarks/results/prediction.json
    params: [study, stats.alpha]
    outs: [report/index.html]

metrics: [metrics/summary.json]

plots:
  - Learning curve of the model under study:
      x: epoch
      y:
        metrics/headline_curve.csv: [train_loss, validation_loss]
      y_label: loss
