# The stages of the repository's main pipeline, with all of a model's seeds trained in one.
vars:
  - library: ../../../src/qhead

stages:
  plan:
    cmd: python ../../../stages/plan.py
    deps:
      - ../../../stages/plan.py
      - ../../../stages/layout.py
      - ${library}
    params:
      - params.yaml:
    outs: [data/designs, data/validated]

  download:
    cmd: python ../../../stages/download.py
    deps:
      - ../../../stages/download.py
      - ../../../stages/layout.py
      - ${library}/base
      - ${library}/tables
      - data/validated
    params: [data]
    outs: [data/splits]

  embed:
    cmd: python ../../../stages/embed.py
    deps:
      - ../../../stages/embed.py
      - ../../../stages/layout.py
      - ${library}/base
      - ${library}/tables
      - ${library}/features
      - data/splits
    params: [encoder]
    outs: [data/embeddings]

  pca:
    cmd: python ../../../stages/pca.py
    deps:
      - ../../../stages/pca.py
      - ../../../stages/layout.py
      - ${library}/base
      - ${library}/tables
      - ${library}/features
      - data/splits
      - data/embeddings
    params: [features]
    outs: [data/features]

  train:
    foreach: ${rivals}
    do:
      cmd: python ../../../stages/train.py ${key}
      deps:
        - ../../../stages/train.py
        - ../../../stages/layout.py
        - ${library}/base
        - ${library}/circuits
        - ${library}/models
        - ${library}/training
        - data/features
        - data/designs/${key}.json
      params: [seeds, train]
      outs:
        - data/runs/${key}

  solve:
    foreach: ${rules}
    do:
      cmd: python ../../../stages/train.py ${item}
      deps:
        - ../../../stages/train.py
        - ../../../stages/layout.py
        - ${library}/base
        - ${library}/circuits
        - ${library}/models
        - ${library}/training
        - data/features
        - data/designs/${item}.json
      params: [train]
      outs:
        - data/runs/${item}

  entanglement:
    cmd: python ../../../stages/entanglement.py
    deps:
      - ../../../stages/entanglement.py
      - ../../../stages/layout.py
      - ${library}/base
      - ${library}/circuits
      - ${library}/models
      - ${library}/stats
      - data/designs
      - data/features
      - data/runs
    params: [seeds]
    outs: [data/measures/entanglement.csv]

  stats:
    cmd: python ../../../stages/stats.py
    deps:
      - ../../../stages/stats.py
      - ../../../stages/layout.py
      - ${library}/base
      - ${library}/tables
      - ${library}/circuits
      - ${library}/models
      - ${library}/stats
      - data/designs
      - data/splits
      - data/embeddings
      - data/runs
      - data/measures
    params: [seeds, stats, study.paper]
    outs:
      - metrics: {cache: false}

  report:
    cmd: python ../../../stages/report.py
    deps:
      - ../../../stages/report.py
      - ../../../stages/layout.py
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
    params: [study, stats.alpha]
    outs: [report/index.html]
