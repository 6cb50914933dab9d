# Study 2: text classification with a dressed circuit on frozen BERT.

study:
  title: Text classification with a circuit on BERT
  paper: classification

seeds: [0-4]

data:
  imdb: {corpus: imdb}
  spam: {corpus: spam}
  sst2: {corpus: sst2}
  yelp: {corpus: yelp}
  twitter: {corpus: twitter}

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
  class_weighted: true

rivals:
  quantum_10:
    kind: hybrid
    dressed: true
    circuit: {qubits: 10, layers: 4, ansatz: dressed, encoding: hadamard_angle}
  quantum_9:
    kind: hybrid
    dressed: true
    circuit: {qubits: 9, layers: 4, ansatz: dressed, encoding: hadamard_angle}
  quantum_8:
    kind: hybrid
    dressed: true
    circuit: {qubits: 8, layers: 4, ansatz: dressed, encoding: hadamard_angle}
  quantum_7:
    kind: hybrid
    dressed: true
    circuit: {qubits: 7, layers: 4, ansatz: dressed, encoding: hadamard_angle}
  quantum_6:
    kind: hybrid
    dressed: true
    circuit: {qubits: 6, layers: 4, ansatz: dressed, encoding: hadamard_angle}
  quantum_5:
    kind: hybrid
    dressed: true
    circuit: {qubits: 5, layers: 4, ansatz: dressed, encoding: hadamard_angle}
  quantum_4:
    kind: hybrid
    dressed: true
    circuit: {qubits: 4, layers: 4, ansatz: dressed, encoding: hadamard_angle}
  quantum_3:
    kind: hybrid
    dressed: true
    circuit: {qubits: 3, layers: 4, ansatz: dressed, encoding: hadamard_angle}
  quantum_2:
    kind: hybrid
    dressed: true
    circuit: {qubits: 2, layers: 4, ansatz: dressed, encoding: hadamard_angle}
  no_circuit: {kind: no_circuit, of: quantum_10}
  separable: {kind: separable, of: quantum_10}
  frozen: {kind: frozen, of: quantum_10}
  linear: {kind: mlp, hidden: []}
  mlp: {kind: mlp, hidden: [512]}

rules: [majority]

stats:
  margin: 0.01
  alpha: 0.05
  metric: accuracy
  dataset: imdb
  model: quantum_10
