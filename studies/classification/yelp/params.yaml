# Study 2's Yelp result under other assumptions than ours. It does not replace that result.

study:
  title: Yelp under other assumptions
  paper: null

seeds: [0-4]

data:
  three_negative: {corpus: yelp, three_stars: negative}
  three_dropped: {corpus: yelp, three_stars: dropped}
  three_positive: {corpus: yelp, three_stars: positive}

encoder:
  name: google-bert/bert-base-uncased
  revision: 86b5e0934494bd15c9632b12f734a8a67f723594
  max_tokens: 25
  pooling: first_token

features:
  pca:
    components: null

train:
  learning_rate: 0.001
  epochs: 10
  patience: 10
  batch_size: 32
  class_weighted: false

rivals:
  unweighted:
    kind: hybrid
    dressed: true
    circuit: {qubits: 10, layers: 4, ansatz: dressed, encoding: hadamard_angle}
  weighted:
    kind: hybrid
    dressed: true
    class_weighted: true
    circuit: {qubits: 10, layers: 4, ansatz: dressed, encoding: hadamard_angle}
  no_circuit: {kind: no_circuit, of: unweighted}

rules: [majority]

stats:
  margin: 0.01
  alpha: 0.05
  metric: accuracy
  dataset: three_negative
  model: unweighted
