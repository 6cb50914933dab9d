# Written from the definition in qhead/study/pipeline.py.
stages:
  plan:
    desc: Validate every parameter
    cmd: python ../../../stages/plan.py
    deps:
      - ../../../stages/plan.py
      - ../../../stages/layout.py
      - ../../../src/qhead
      - ../../../src/qhead_papers
    params:
      - params.yaml:
    outs:
      - data/validated
      - data/code.json
  download:
    desc: Fetch or read the data sets, and split them
    cmd: python ../../../stages/download.py
    deps:
      - ../../../stages/download.py
      - ../../../stages/layout.py
      - ../../../src/qhead/base
      - ../../../src/qhead/tables
      - ../../../src/qhead_papers
      - data/validated
    params:
      - data
    outs:
      - data/splits
  embed:
    desc: Embed each distinct text once
    cmd: python ../../../stages/embed.py
    deps:
      - ../../../stages/embed.py
      - ../../../stages/layout.py
      - ../../../src/qhead/base
      - ../../../src/qhead/tables
      - ../../../src/qhead/features
      - data/splits
    params:
      - encoder
    outs:
      - data/embeddings
  pca:
    desc: Fit each feature set on the training rows, and apply it to all
    cmd: python ../../../stages/pca.py
    deps:
      - ../../../stages/pca.py
      - ../../../stages/layout.py
      - ../../../src/qhead/base
      - ../../../src/qhead/tables
      - ../../../src/qhead/features
      - data/splits
      - data/embeddings
    params:
      - features
    outs:
      - data/features
  design:
    desc: Resolve each model to the designs that it chooses among
    cmd: python ../../../stages/design.py
    deps:
      - ../../../stages/design.py
      - ../../../stages/layout.py
      - ../../../src/qhead
      - params.yaml
      - data/code.json
      - data/splits
      - data/features
    outs:
      - data/designs
  train:
    matrix:
      model: ${rivals}
      seeds: ${seeds}
    cmd: python ../../../stages/train.py ${item.model} ${item.seeds}
    deps:
      - ../../../stages/train.py
      - ../../../stages/layout.py
      - data/designs/${item.model}.json
    outs:
      - data/fits/${item.model}/${item.seeds}.zip
  solve:
    matrix:
      model: ${rules}
    cmd: python ../../../stages/train.py ${item.model} 0
    deps:
      - ../../../stages/train.py
      - ../../../stages/layout.py
      - data/designs/${item.model}.json
    outs:
      - data/fits/${item.model}/0.zip
  collect:
    desc: Unpack a complete folder for each run
    cmd: python ../../../stages/collect.py
    deps:
      - ../../../stages/collect.py
      - ../../../stages/layout.py
      - ../../../src/qhead/base
      - ../../../src/qhead/fitting
      - data/designs
      - data/fits
    params:
      - seeds
    outs:
      - data/runs
      - data/runs.json
  entanglement:
    desc: Measure each circuit before and after training
    cmd: python ../../../stages/entanglement.py
    deps:
      - ../../../stages/entanglement.py
      - ../../../stages/layout.py
      - ../../../src/qhead/base
      - ../../../src/qhead/circuits
      - ../../../src/qhead/training
      - ../../../src/qhead/models
      - ../../../src/qhead/fitting
      - ../../../src/qhead/stats
      - data/splits
      - data/features
      - data/runs.json
    outs:
      - data/measures/entanglement.csv
  stats:
    desc: Score every run, compare the models, and judge any paper's claims
    cmd: python ../../../stages/stats.py
    deps:
      - ../../../stages/stats.py
      - ../../../stages/layout.py
      - ../../../src/qhead/base
      - ../../../src/qhead/tables
      - ../../../src/qhead/circuits
      - ../../../src/qhead/training
      - ../../../src/qhead/models
      - ../../../src/qhead/stats
      - ../../../src/qhead/analysis
      - ../../../src/qhead_papers
      - data/designs
      - data/splits
      - data/embeddings
      - data/runs.json
      - data/measures
    params:
      - stats
      - study
      - data
      - encoder
      - features
      - train
    outs:
      - metrics:
          cache: false
  report:
    desc: Write the report, and print the results
    cmd: python ../../../stages/report.py
    deps:
      - ../../../stages/report.py
      - ../../../stages/layout.py
      - ../../../src/qhead/base
      - ../../../src/qhead/tables
      - ../../../src/qhead/features
      - ../../../src/qhead/circuits
      - ../../../src/qhead/training
      - ../../../src/qhead/models
      - ../../../src/qhead/fitting
      - ../../../src/qhead/stats
      - ../../../src/qhead/analysis
      - ../../../src/qhead/hardware
      - ../../../src/qhead/report
      - ../../../src/qhead_papers
      - data/designs
      - data/splits
      - data/embeddings
      - data/runs.json
      - metrics
    params:
      - study
      - stats
    outs:
      - report/index.html:
          cache: false
metrics:
  - metrics/summary.json
plots:
  - Learning curve of the model under study:
      x: epoch
      y:
        metrics/headline_curve.csv:
          - train_loss
          - validation_loss
      y_label: loss
