"""CircuitLayer on every backend, against circuits written with PennyLane's own templates."""

import copy
import pickle
import subprocess
import sys
from itertools import combinations

import numpy as np
import pennylane as qml
import pytest
import torch
from pydantic import ValidationError

from qhead import CircuitLayer
from qhead.base.errors import QheadError
from qhead.circuits.ansatzes import ANSATZES, ENCODINGS
from qhead.circuits.runner import Runner
from qhead.circuits.settings import CircuitSettings

WAYS = [
    ("fast", "adjoint"),
    ("fast", "parameter_shift"),
    ("default.qubit", "adjoint"),
    ("default.qubit", "parameter_shift"),
    ("lightning.qubit", "adjoint"),
    ("lightning.qubit", "parameter_shift"),
    ("default.mixed", "adjoint"),
]


def encode(encoding, inputs, wires):
    if encoding == "amplitude":
        qml.AmplitudeEmbedding(inputs, wires, pad_with=0.0)
        return
    if encoding == "iqp":
        qml.IQPEmbedding(inputs, wires)
        return
    if encoding == "zz":  # test_qiskit.py compares it with Qiskit's own
        qml.IQPEmbedding(2 * inputs, wires, pattern=[])
        for a, b in combinations(wires, 2):
            qml.IsingZZ(2 * (np.pi - inputs[:, a]) * (np.pi - inputs[:, b]), [a, b])
        return
    for wire in wires if encoding == "hadamard_angle" else ():
        qml.Hadamard(wire)
    qml.AngleEmbedding(inputs, wires, rotation="Y")


def entangle(ansatz, weights, wires):
    if ansatz == "strongly_entangling":
        qml.StronglyEntanglingLayers(weights, wires)
        return
    for layer in weights:
        if ansatz == "dressed":
            for wire in [*wires[:-1:2], *wires[1:-1:2]]:
                qml.CNOT([wire, wire + 1])
        for axis, angles in zip("YZ", layer.reshape(len(wires), -1).T, strict=False):
            qml.AngleEmbedding(angles, wires, rotation=axis)
        for wire in wires[:-1] if ansatz != "dressed" else ():
            qml.CNOT([wire, wire + 1])


def reference(ansatz, encoding, inputs, weights):
    wires = list(range(inputs.shape[1]))

    @qml.qnode(qml.device("default.qubit"))
    def circuit():
        encode(encoding, inputs, wires)
        entangle(ansatz, weights, wires)
        return [qml.expval(qml.Z(wire)) for wire in wires]

    return torch.stack(circuit(), dim=1)


def random_layer(*arguments, **options):
    torch.manual_seed(0)
    layer = CircuitLayer(*arguments, **options)
    torch.nn.init.uniform_(layer.weights, -3, 3)
    return layer


def with_gradients(run, inputs, weights):
    inputs = inputs.clone().requires_grad_()
    outputs = run(inputs)
    mix = torch.linspace(-1, 2, outputs.numel(), dtype=torch.float64).view_as(outputs)
    return outputs, *torch.autograd.grad((outputs * mix).sum(), (inputs, weights))


@pytest.mark.parametrize(
    ("backend", "gradient", "encoding"),
    [
        (*way, encoding)
        for way in WAYS
        for encoding in (ENCODINGS if way[0] == "fast" else ("hadamard_angle", "amplitude"))
    ],
)
def test_values_and_gradients_match_templates(backend, gradient, encoding):
    rng = np.random.default_rng(list(f"{backend}{gradient}{encoding}".encode()))
    largest = (7, 5, 20) if backend == "fast" else (3, 2, 3)
    precisions = rng.permutation([(torch.float32, 1e-4), (torch.float64, 1e-9)] * 2)
    for ansatz, (dtype, tolerance) in zip(ANSATZES, precisions, strict=True):
        qubits, layers, batch = rng.integers(1, largest, endpoint=True).tolist()
        layer = random_layer(qubits, layers, ansatz, encoding, backend, gradient).to(dtype)
        inputs = torch.randn(qubits, batch, dtype=dtype).T  # not contiguous
        weights = layer.weights.detach().double().requires_grad_()
        actual = with_gradients(layer, inputs, layer.weights)
        expected = with_gradients(
            lambda rows: reference(ansatz, encoding, rows, weights),  # noqa: B023
            inputs.double(),
            weights,
        )
        assert actual[0].dtype == dtype
        torch.testing.assert_close(actual, expected, rtol=0, atol=tolerance, check_dtype=False)


@pytest.mark.parametrize(
    ("backend", "gradient", "shots"),
    [(*way, None) for way in WAYS]
    + [(backend, "parameter_shift", 500) for backend in ("fast", "lightning.qubit")],
)
@pytest.mark.parametrize("encoding", ["angle", "amplitude"])
def test_every_accepted_mix_trains_the_layer_in_front(backend, gradient, shots, encoding):
    layer = random_layer(2, 1, "hardware_efficient_ry", encoding, backend, gradient, shots)
    front = torch.nn.Linear(2, 2)
    optimiser = torch.optim.SGD(front.parameters(), lr=0.2)
    inputs, losses = torch.randn(2, 2), []
    for _ in range(4):
        optimiser.zero_grad()
        loss = layer(front(inputs)).mean()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0] - 0.02


@pytest.mark.parametrize(("backend", "gradient"), WAYS)
@pytest.mark.parametrize("encoding", ["angle", "amplitude"])
def test_a_batch_gives_what_its_rows_do(backend, gradient, encoding):
    layer = random_layer(4, 1, "dressed", encoding, backend, gradient)
    inputs = torch.randn(5, 4)
    alone = torch.cat([layer(row[None]) for row in inputs])
    for size in (0, 1, 4, 5):
        torch.testing.assert_close(layer(inputs[:size]), alone[:size])
    layer(inputs[:0]).sum().backward()
    assert not layer.weights.grad.any()


@pytest.mark.parametrize(("backend", "gradient"), WAYS)
def test_an_all_zero_row_of_amplitudes_stays_finite(backend, gradient):
    layer = random_layer(2, 1, "dressed", "amplitude", backend, gradient)
    inputs = torch.tensor([[0.0, 0.0], [1.0, 0.0]])
    outputs, by_input, by_weight = with_gradients(layer, inputs, layer.weights)
    torch.testing.assert_close(outputs[0], outputs[1])
    assert not by_input[0].any()
    assert by_input.isfinite().all() and by_weight.isfinite().all()


@pytest.mark.parametrize("gradient", ["adjoint", "parameter_shift"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_gradcheck(gradient, encoding):
    layer = random_layer(3, 1, encoding=encoding, gradient=gradient).double()

    def run(inputs, weights):
        return torch.func.functional_call(layer, {"weights": weights}, inputs)

    assert torch.autograd.gradcheck(
        run, (torch.randn(2, 3).double().requires_grad_(), layer.weights)
    )


def test_backpropagation_in_pieces_changes_nothing(monkeypatch):
    inputs = torch.randn(3, 2)
    whole = random_layer(2, 1, backend="default.qubit")
    monkeypatch.setattr("qhead.circuits.devices.BACKPROP_BYTES", 1000)  # one row
    pieces = random_layer(2, 1, backend="default.qubit")
    torch.testing.assert_close(
        with_gradients(pieces, inputs, pieces.weights), with_gradients(whole, inputs, whole.weights)
    )


@pytest.mark.parametrize("backend", ["fast", "lightning.qubit"])
def test_states_copies_and_wrong_shapes(backend):
    layer = random_layer(3, 2, backend=backend)
    inputs = torch.randn(2, 3)
    first_wire = (layer.states(inputs).abs() ** 2).view(2, 2, -1).sum(dim=2)
    torch.testing.assert_close(first_wire[:, 0] - first_wire[:, 1], layer(inputs)[:, 0])
    torch.testing.assert_close(layer(inputs.long()), layer(inputs.trunc()))
    for twin in (copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))):
        assert torch.equal(twin(inputs), layer(inputs))
    with pytest.raises(QheadError, match=r"\(batch, 3\)"):
        layer(torch.zeros(2, 4))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ansatz": "hardware_eficient"}, "Did you mean hardware_efficient"),
        ({"encoding": "amplitudes"}, "Did you mean amplitude"),
        ({"backend": "lightening.qubit"}, "Did you mean lightning.qubit"),
        ({"backend": "null.qubit"}, "cannot simulate"),
        ({"gradient": "parameter-shift"}, "Did you mean parameter_shift"),
        ({"gradient": "adjoint", "shots": 10}, "Set gradient to parameter_shift"),
        ({"shots": 0}, "shots: Input should be greater than 0"),
        ({"encoding": "amplitude", "repeats": 2}, "Set repeats to 1"),
        ({"qubits": 3, "inputs": 4}, "holds 3 inputs, not 4"),
        ({"qubits": 3, "inputs": 9, "encoding": "amplitude"}, "holds 8 inputs, not 9"),
        ({"observables": "ZZ"}, "Set observables to null"),
        ({"qubits": 45}, "GiB"),
        ({"qubits": 22, "backend": "default.mixed"}, "GiB"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(QheadError, match=message) as refusal:
        CircuitLayer(**options)
    assert "\n" not in str(refusal.value)


def test_an_encoding_alone_repeats_as_pennylanes_does():
    layer, inputs = CircuitLayer(3, 0, encoding="iqp", repeats=3), torch.randn(2, 3).double()
    assert layer.weights.numel() == 0

    @qml.qnode(qml.device("default.qubit"))
    def state():
        qml.IQPEmbedding(inputs, range(3), n_repeats=3)
        return qml.state()

    overlaps = (layer.states(inputs).conj() * state()).sum(dim=1).abs()
    np.testing.assert_allclose(overlaps, 1, atol=1e-6)


@pytest.mark.parametrize(
    ("encoding", "offered", "taken"),
    [("angle", 5, 3), ("iqp", 2, 3), ("amplitude", 5, 5), ("amplitude", 20, 8)],
)
def test_only_amplitudes_follow_the_offered_width(encoding, offered, taken):
    assert CircuitSettings(qubits=3, encoding=encoding).describe(offered).inputs == taken


@pytest.mark.parametrize("execution", [{}, {"shots": 20}, {"backend": "lightning.qubit"}])
def test_a_run_is_the_same_alone_and_in_a_stack(execution):
    settings = CircuitSettings(qubits=2, layers=1, ansatz="dressed", **execution)
    runner = Runner(settings.describe(), settings.execution)
    inputs, weights = torch.randn(3, 2, 2), torch.randn(3, 1, 2, requires_grad=True)

    def run(runs):
        generators = [torch.Generator().manual_seed(seed) for seed in runs]
        outputs = runner(inputs[runs], weights[runs], generators)
        return outputs[-1], torch.autograd.grad(outputs.sum(), weights)[0][2]

    torch.testing.assert_close(run([0, 1, 2]), run([2]), rtol=0, atol=0)


def test_a_built_in_ansatz_takes_no_weight_shape():
    with pytest.raises(ValidationError, match="Set weight_shape to null"):
        CircuitSettings(weight_shape=[3])


def test_the_fast_path_and_validation_import_no_more_than_they_need():
    script = """
import sys
from qhead.circuits.settings import CircuitSettings
assert CircuitSettings(backend="lightning.qubit").describe().runs_per_row() == 381
assert "torch" not in sys.modules
import qhead, torch
qhead.CircuitLayer(2, 1, shots=4)(torch.zeros(1, 2))
assert "pennylane" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.filterwarnings("ignore")
def test_what_torch_would_record_as_zeros_is_refused():
    layer, inputs = CircuitLayer(2, 1).requires_grad_(False), torch.ones(1, 2)
    with pytest.raises(QheadError, match="tracing"):
        torch.jit.trace(layer, inputs)
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level(), pytest.raises(QheadError, match="forward-mode"):
        layer(forward_ad.make_dual(inputs, inputs))
    shifted = CircuitLayer(2, 1, gradient="parameter_shift")
    with pytest.raises(QheadError, match="first derivatives only"):
        torch.autograd.grad(shifted(inputs).sum(), shifted.weights, create_graph=True)
    with pytest.raises(QheadError, match="torch tensor, not ndarray"):
        layer(inputs.numpy())
