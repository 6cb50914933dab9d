# Study 1: paraphrase detection. docs/parameters.md explains every key.

study:
  title: Paraphrase detection with a 10-qubit circuit
  paper: paraphrase

seeds: [0-9]

data:
  mrpc:
    corpus: mrpc
  qqp:
    corpus: qqp
    train: 8000
    validation: 1000
    test: 1000
    large: 10000
    balanced: false
    paws: true
    split_seed: 0

encoder:
  name: sentence-transformers/all-MiniLM-L6-v2
  revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  max_tokens: 256

features:
  pca:
    components: 40
  plus:
    components: 48
    swapped: 0.01

train:
  learning_rate: 0.001
  epochs: 50
  patience: 10
  batch_size: {mrpc: 8, qqp: 32}

# The circuit under study. Its results are named `quantum`.
model:
  qubits: 10
  layers: 6
  ansatz: strongly_entangling
  encoding: angle
  backend: fast
  gradient: adjoint
  shots: null

rivals:
  # Controls, derived from `model`.
  no_circuit: {kind: no_circuit}
  separable: {kind: separable}
  frozen: {kind: frozen}
  # The paper's other circuits. Stated in full, so that a change to `model` leaves them alone.
  quantum_v1:
    kind: hybrid
    circuit: {qubits: 10, layers: 2, ansatz: strongly_entangling, encoding: angle}
  quantum_amplitude:
    kind: hybrid
    circuit: {qubits: 10, layers: 2, ansatz: strongly_entangling, encoding: amplitude}
  quantum_hea:
    kind: hybrid
    circuit: {qubits: 10, layers: 2, ansatz: hardware_efficient, encoding: angle}
  # Baselines of the same size.
  mlp: {kind: mlp, hidden: [32, 16, 8]}
  deep_mlp: {kind: mlp, hidden: [25, 18, 6]}
  ensemble: {kind: ensemble}
  lstm: {kind: lstm}
  gru: {kind: gru}
  attention: {kind: attention}
  cnn: {kind: cnn}
  # Our own head on better features, and its twin. Each searches these lists on validation.
  quantum_plus:
    kind: hybrid
    features: plus
    hidden: [[10], [16]]
    learning_rate: [0.001, 0.003]
    circuit: {qubits: 10, layers: 2, ansatz: strongly_entangling, encoding: angle}
  no_circuit_plus: {kind: no_circuit, of: quantum_plus}

# Models that need no seeds.
rules:
  majority: {}
  logistic: {}
  cosine: {}
  logistic_plus: {kind: logistic, features: plus}

stats:
  margin: 0.01
  alpha: 0.05
  metric: accuracy
  dataset: qqp

# Scoring the trained circuits as a device would run them.
hardware:
  dataset: qqp
  further_tests: [paws]
  seeds: 3
  one_qubit_error: 0.0005
  two_qubit_error: 0.005
  readout_error: 0.01
