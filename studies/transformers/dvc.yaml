# Slow on a CPU, so no other pipeline depends on this one: study 1 reads a copy of its scores.
stages:
  download:
    desc: Fetch the corpora, and split them as study 1 does
    cmd: python ../../stages/download.py
    deps:
      - ../../stages/download.py
      - ../../stages/layout.py
      - ../../src/qhead/base
      - ../../src/qhead/tables
      - ../../src/qhead_papers
    params: [data]
    outs: [data/splits]

  finetune:
    foreach: ${references}
    do:
      desc: Fine-tune one model, quantise it if asked, and record its answers
      cmd: python ../../stages/finetune.py ${key}
      deps:
        - ../../stages/finetune.py
        - ../../stages/layout.py
        - ../../src/qhead/base
        - ../../src/qhead/tables
        - ../../src/qhead/references
        - data/splits
      params:
        - finetune
        - references.${key}
      outs:
        - data/runs/${key}

  score:
    desc: Score each model on the validation and test splits
    cmd: python ../../stages/score_references.py
    deps:
      - ../../stages/score_references.py
      - ../../stages/layout.py
      - ../../src/qhead/base
      - ../../src/qhead/tables
      - ../../src/qhead/stats
      - ../../src/qhead/references
      - ../../src/qhead_papers
      - data/splits
      - data/runs
    params: [references]
    outs:
      - metrics/runs.csv:
          cache: false
