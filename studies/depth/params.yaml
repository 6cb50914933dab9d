# Depth against training size, and the checks on study 1's ranking. docs/studies.md has the method.

study:
  title: Depth, training size and entanglement on QQP
  paper: null

seeds: [0-4]

# The first three have nested training rows, and share all their other rows.
data:
  qqp: {corpus: qqp, train: 8000, large: 10000}
  qqp_3668: {corpus: qqp, train: 3668, large: 10000}
  qqp_1000: {corpus: qqp, train: 1000, large: 10000}
  qqp_balanced: {corpus: qqp, train: 8000, large: 10000, balanced: true}

encoder:
  name: sentence-transformers/all-MiniLM-L6-v2
  revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  max_tokens: 256

features:
  pca:
    components: 40

# Every run makes 3,000 updates, since patience never runs out.
train:
  learning_rate: 0.001
  updates_per_epoch: 100
  epochs: 30
  patience: 30
  batch_size: 32

rivals:
  quantum: {kind: hybrid, circuit: {layers: 6}}
  no_circuit: {kind: no_circuit}
  separable: {kind: separable, datasets: [qqp]}
  # The other depths.
  depth_1: {kind: hybrid, circuit: {layers: 1}, datasets: [qqp, qqp_3668, qqp_1000]}
  depth_2: {kind: hybrid, circuit: {layers: 2}, datasets: [qqp, qqp_3668, qqp_1000]}
  depth_4: {kind: hybrid, circuit: {layers: 4}, datasets: [qqp, qqp_3668, qqp_1000]}
  depth_8: {kind: hybrid, circuit: {layers: 8}, datasets: [qqp, qqp_3668, qqp_1000]}
  # The hardware-efficient circuit of the paper's Methods.
  quantum_hea_ry:
    kind: hybrid
    circuit: {layers: 3, ansatz: hardware_efficient_ry}
    datasets: [qqp]
  deep_mlp: {kind: mlp, hidden: [25, 18, 6], datasets: [qqp, qqp_balanced]}
  # Three of the models again, each with the same search. A control inherits its circuit's.
  quantum_tuned:
    kind: hybrid
    learning_rate: [0.0003, 0.001, 0.003]
    datasets: [qqp, qqp_balanced]
  no_circuit_tuned: {kind: no_circuit, of: quantum_tuned}
  deep_mlp_tuned:
    kind: mlp
    hidden: [25, 18, 6]
    learning_rate: [0.0003, 0.001, 0.003]
    datasets: [qqp, qqp_balanced]

rules: [majority, cosine]

stats:
  margin: 0.01
  alpha: 0.05
  metric: accuracy
  dataset: qqp
  twin: no_circuit
