# Fine-tuned transformers, as references for study 1. docs/studies.md has the method.

# The same training, validation and test rows as study 1, which ignores scores made on any others.
data:
  mrpc:
    corpus: mrpc
  qqp:
    corpus: qqp
    train: 8000
    validation: 1000
    test: 1000
    balanced: false
    split_seed: 0

# Fixed before the first run, and never searched. One seed.
finetune:
  seed: 0
  epochs: 2
  batch_size: 32
  learning_rate: 0.00005
  warmup: 0.1  # the share of steps spent rising to that rate
  weight_decay: 0.01  # of matrices only
  max_tokens: 128  # for both texts of a pair

# A revision is a full commit hash. With quantise, a model is also scored as NAME_4bit.
references:
  bert_base:
    name: google-bert/bert-base-uncased
    revision: 86b5e0934494bd15c9632b12f734a8a67f723594
    datasets: [mrpc]
    quantise: false
  distilbert:
    name: distilbert/distilbert-base-uncased
    revision: 12040accade4e8a0f71eabdb258fecc2e7e948be
    datasets: [mrpc, qqp]
    quantise: true
