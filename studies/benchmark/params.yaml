# Study 3: the benchmark of Bowles, Ahmed and Schuld. A list of values is searched.

study:
  title: A benchmark of quantum classifiers, rerun
  paper: benchmark

seeds: [0-4]

data:
  linearly_separable_2d:
    corpus: linearly_separable_2d
    search_folds: 5
  linearly_separable_10d:
    corpus: linearly_separable_10d
    search_folds: 5
  hidden_manifold-6manifold-2d:
    corpus: hidden_manifold-6manifold-2d
    search_folds: 5
  hidden_manifold-6manifold-10d:
    corpus: hidden_manifold-6manifold-10d
    search_folds: 5
  two_curves-5degree-0.1offset-2d:
    corpus: two_curves-5degree-0.1offset-2d
    search_folds: 5
  two_curves-5degree-0.1offset-10d:
    corpus: two_curves-5degree-0.1offset-10d
    search_folds: 5
  two_curves-10d-10degree:
    corpus: two_curves-10d-10degree
    search_folds: 5

encoder: {}

features:
  pca:
    components: null

# At most 10,000 steps, stopping once the training loss is flat.
train:
  learning_rate: [0.001, 0.01, 0.1]
  batch_size: 32
  updates_per_epoch: 200
  epochs: 50
  stop_on: training
  patience: 1
  min_improvement: 0.01

rivals:
  reuploading:
    kind: circuit
    scaling: angles
    start: unit
    starts: 1
    circuit:
      ansatz:
        - circuits:reupload_read_first
        - circuits:reupload_read_half
        - circuits:reupload_read_all
      qubits: features/3
      layers: [1, 5, 10, 15]
      weight_shape: {scales: [layers, qubits, 3], angles: [layers, qubits, 3], last: [2, qubits, 3]}
  dressed:
    kind: hybrid
    dressed: true
    start: uniform
    circuit:
      ansatz: circuits:dressed
      encoding: hadamard_angle
      qubits: features
      layers: [1, 5, 10, 15]
      weight_shape: [layers, qubits]
  iqp_variational:
    kind: circuit
    scaling: angles
    start: uniform
    starts: 1
    circuit:
      ansatz: circuits:entangling_layers
      encoding: iqp
      repeats: [1, 5, 10]
      qubits: features
      layers: [1, 5, 10, 15]
      weight_shape: [layers, qubits, 3]
  separable_variational:
    kind: circuit
    scaling: angles
    start: uniform
    starts: 1
    circuit:
      ansatz: circuits:separable
      qubits: features
      layers: [1, 3, 5, 10]
      weight_shape: {weights: [layers, qubits, 3], last: [qubits, 3]}
  iqp_kernel:
    kind: fidelity_kernel
    scaling: angles
    C: [0.1, 1, 10, 100]
    circuit: {encoding: iqp, repeats: [1, 5, 10], qubits: features, layers: 0}
  projected_kernel:
    kind: projected_kernel
    scaling: angles
    bandwidth: [0.01, 0.1, 1]  # the time of the evolution
    gamma: [0.1*scale, scale, 10*scale]
    C: [0.1, 1, 10, 100]
    circuit:
      ansatz: circuits:heisenberg
      qubits: features+1
      layers: [1, 3, 5]
      weight_shape: [qubits, 3]
  mlp:
    kind: sklearn
    estimator: MLPClassifier
    scaling: as_given
    batch_size: 32
    max_iter: 3000
    learning_rate_init: [0.001, 0.01, 0.1]
    hidden_layer_sizes: [[100], [10, 10, 10, 10], [50, 10, 5]]
    alpha: [0.01, 0.001, 0.0001]

rules:
  svm:
    scaling: as_given
    gamma: [0.001, 0.01, 0.1, 1]
    C: [0.1, 1, 10, 100]

stats:
  margin: 0.02  # one test row of a table is 1.67 points
  alpha: 0.05
  metric: accuracy
  model: projected_kernel  # the one that the report shows table by table
