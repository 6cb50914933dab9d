# Study 2's two corpora of long reviews, read by MiniLM at its full length, not BERT at 25 tokens.

study:
  title: The reviews at full length
  paper: null

seeds: [0-4]

data:
  imdb: {corpus: imdb}
  yelp: {corpus: yelp}

encoder:
  name: sentence-transformers/all-MiniLM-L6-v2
  revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  max_tokens: 256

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
  no_circuit: {kind: no_circuit, of: quantum_10}
  linear: {kind: mlp, hidden: []}
  mlp: {kind: mlp, hidden: [512]}

rules: [majority]

stats:
  margin: 0.01
  alpha: 0.05
  metric: accuracy
  dataset: imdb
  model: quantum_10
