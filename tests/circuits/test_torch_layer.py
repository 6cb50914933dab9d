"""TorchLayer against PennyLane's own, and every way of running the measurements that it takes."""

import copy

import numpy as np
import pennylane as qml
import pytest
import torch
from pydantic import TypeAdapter

from qhead import CircuitLayer
from qhead.base.errors import QheadError
from qhead.circuits.description import Circuit
from qhead.circuits.execution import Execution
from qhead.circuits.torch_layer import TorchLayer

WIRES = range(3)
SHAPES = {"weights": (2, 3, 3)}


def node(function, wires=3, device="default.qubit", **options):
    return qml.QNode(function, qml.device(device, wires=wires), **options)


def measuring(measure):
    def circuit(inputs, weights):
        qml.AngleEmbedding(inputs, WIRES)
        qml.StronglyEntanglingLayers(weights, WIRES)
        return measure()

    return circuit


def every_z():
    return [qml.expval(qml.Z(wire)) for wire in WIRES]


def results(run, inputs, parameters):
    inputs = inputs.clone().requires_grad_()
    outputs = run(inputs)
    mix = torch.linspace(-1, 2, outputs.numel(), dtype=outputs.dtype).view(outputs.shape)
    return outputs, *torch.autograd.grad((outputs * mix).sum(), (inputs, *parameters))


def twins(qnode, shapes, **options):
    for kind in (TorchLayer, qml.qnn.TorchLayer):
        torch.manual_seed(0)
        yield kind(qnode, shapes, **options).double()


def assert_same(qnode, shapes, batches=((2,),), width=3, by_row=False, backend="fast"):
    ours, theirs = twins(qnode, shapes)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), rtol=0, atol=0)
    reference = (lambda rows: torch.stack(list(map(theirs, rows)))) if by_row else theirs
    for batch in batches:
        inputs = torch.randn(*batch, width, dtype=torch.float64)
        torch.testing.assert_close(
            results(ours, inputs, ours.parameters()),
            results(reference, inputs, theirs.parameters()),
            rtol=0,
            atol=1e-6,
        )
    assert ours._traces[width].runner.execution.backend == backend


@pytest.mark.parametrize(
    "measure",
    [
        every_z,
        lambda: qml.expval(qml.X(2) @ qml.Y(0)),
        lambda: [qml.expval(qml.Y(1))],
        lambda: qml.probs([2, 0]),
        lambda: qml.probs(),
        lambda: [qml.probs(1), qml.expval(qml.Hadamard(2))],
        lambda: (qml.expval(qml.Z(1)), qml.expval(qml.Z(0))),
        lambda: ([qml.probs(0)], [qml.expval(qml.Z(1)), qml.expval(qml.X(2))]),
    ],
)
def test_outputs_have_pennylanes_shapes(measure):
    assert_same(node(measuring(measure)), SHAPES, batches=[(), (2, 2)])


def random_circuit(seed):
    labels = [[0, 1, 2, 3], ["d", "a", 7, "b"], [5, 2, 9, 4]][seed % 3]
    names = "RX RY Rot U3 CRX CRZ IsingXX IsingZZ SingleExcitation H T CNOT CZ SWAP Toffoli"

    def circuit(scale, inputs, shift):
        rng = np.random.default_rng(seed)

        def wires(count):
            return [labels[index] for index in rng.permutation(4)[:count]]

        def word(count):
            return qml.prod(*(rng.choice([qml.X, qml.Y, qml.Z])(wire) for wire in wires(count)))

        def angle():
            return scale[rng.integers(2)] * inputs[..., rng.integers(5)] + shift

        for wire in labels:
            qml.RY(angle(), wire)
        for name in rng.choice(names.split(), 8):
            gate = getattr(qml, name)
            gate(*(angle() for _ in range(gate.num_params)), wires=wires(gate.num_wires))
        matrix, (a, b, c) = rng.normal(size=(4, 4)), wires(3)
        return [
            qml.expval(word(rng.integers(1, 5))),
            qml.probs(wires(2)),
            qml.expval(qml.Hamiltonian(rng.normal(size=3), [word(2), word(3), qml.I(a)])),
            qml.expval(0.5 * qml.Projector(rng.integers(0, 2, 2), [a, b]) @ qml.Y(c)),
            qml.expval(qml.Hermitian(matrix + matrix.T, wires(2))),
        ]

    return node(circuit, labels if seed % 2 else None), {"shift": 1, "scale": 2}


@pytest.mark.parametrize("seed", range(6))
def test_random_circuits_with_random_measurements(seed):
    assert_same(*random_circuit(seed), width=5)


@pytest.mark.parametrize(
    "execution",
    [
        {"gradient": "parameter_shift"},
        {"backend": "default.qubit"},
        {"backend": "lightning.qubit"},
        {"shots": 40_000},
        {"shots": 4_000, "backend": "lightning.qubit"},
    ],
)
@pytest.mark.parametrize("with_projectors", [False, True])
def test_every_execution_follows_the_measurements(execution, with_projectors):
    def circuit(inputs, weights):
        qml.RX(inputs[0] * weights[0], 0)
        qml.RY(1.0, 1)
        qml.CRY(1.2, [1, 0])
        words = [qml.expval(0.5 * qml.Y(0) @ qml.X(1) - qml.Z(0) / 2 + 1), qml.expval(qml.X(0))]
        return [*words, qml.probs([1, 0])] if with_projectors else words

    adapter = TypeAdapter(Circuit)
    exact = CircuitLayer.from_pennylane(circuit, 2).double()
    stored = adapter.validate_json(adapter.dump_json(exact.circuit))
    assert stored == exact.circuit
    torch.manual_seed(0)
    torch.nn.init.ones_(exact.weights)
    other = CircuitLayer.from_circuit(stored, Execution(**execution)).double()
    other.load_state_dict(exact.state_dict())
    inputs = torch.tensor([[0.9], [-0.4]]).double()
    torch.testing.assert_close(
        results(other, inputs, other.parameters()),
        results(exact, inputs, exact.parameters()),
        rtol=0,
        atol=5 / execution.get("shots", 1e16) ** 0.5,
    )


def one_row(inputs, weights):
    for wire, value in enumerate(inputs / torch.norm(inputs)):
        qml.RY(value * weights[wire], wire)
    return qml.probs([1, 2])


def whole_batch(inputs, weights):
    first, second = torch.chunk(inputs.view(inputs.size(0), -1), 2, dim=1)
    qml.AngleEmbedding(first, WIRES)
    for wire in WIRES:
        qml.CRY(second[:, wire] + weights[wire] * first.sum(dim=1), [wire, (wire + 1) % 3])
    return every_z()


def amplitudes(inputs, **arrays):
    qml.AmplitudeEmbedding(inputs, WIRES, pad_with=0.0)
    qml.BasicEntanglerLayers(arrays["weights"].reshape(1, 3), WIRES)
    return qml.probs(WIRES)


@pytest.mark.parametrize(("function", "width"), [(one_row, 3), (whole_batch, 6), (amplitudes, 5)])
def test_rows_batches_and_amplitudes(function, width):
    assert_same(node(function), {"weights": 3}, width=width, by_row=function is one_row)


@pytest.mark.parametrize("wires", [[0, 1], [2, 0], [2, 1], [1], [1, 2, 0]])
def test_amplitudes_on_some_wires_run_fast(wires):
    def circuit(inputs, weights):
        for wire in {*WIRES} - {*wires}:
            qml.RY(weights[wire], wire)
        qml.AmplitudeEmbedding(torch.nn.functional.normalize(inputs, dim=-1), wires)
        qml.BasicEntanglerLayers(weights[None], WIRES, rotation=qml.RY)
        return qml.probs(WIRES)

    assert_same(node(circuit), {"weights": 3}, width=2 ** len(wires))


@pytest.mark.parametrize(
    "angles",
    [
        lambda x, w: torch.nn.functional.linear(x, torch.outer(w, w + 1), w).clamp(min=0.5),
        lambda x, w: torch.softmax(x * w, dim=-1) * torch.linalg.norm(x, 1, dim=-1, keepdim=True),
        lambda x, w: torch.nn.functional.pad(x[:, :2], (0, 1)) + w.to(x.device).clone(),
        lambda x, w: (x.transpose(0, 1)[:1].t().repeat(1, 3) * w.unsqueeze(0)).atan(),
        lambda x, w: torch.cat(torch.split(x, 2, dim=1)[::-1], dim=1).pow(2) - w,
    ],
)
def test_torchs_idioms(angles):
    def circuit(inputs, weights):
        qml.AngleEmbedding(angles(inputs, weights), WIRES)
        return every_z()

    assert_same(node(circuit), {"weights": 3})


def test_a_function_that_mixes_rows_is_refused():
    def centred(inputs, weights):
        return measuring(every_z)(inputs - inputs.mean(0), weights)

    with pytest.raises(QheadError, match="other results in a batch than alone"):
        TorchLayer(node(centred), SHAPES)(torch.randn(4, 3))


def test_bits_and_no_weights():
    def parity(inputs):
        qml.BasisEmbedding(inputs, WIRES)
        return qml.expval(qml.Z(0) @ qml.Z(2))

    bits = torch.tensor([[0.0, 1, 0], [1, 1, 0], [1, 0, 1]])
    torch.testing.assert_close(TorchLayer(node(parity), {})(bits), torch.tensor([1.0, -1, 1]))


def test_a_dictionary_of_weights_and_another_name_for_the_data():
    def circuit(params, x, axis=qml.Z):
        qml.RY(params["scale"] * x[0] + params["shift"][1], 0)
        return qml.expval(axis(0))

    layer = TorchLayer(node(circuit), {"params": {"scale": 1, "shift": 2}})
    inputs = torch.randn(4, 1)
    expected = torch.cos(layer.params_scale * inputs[:, 0] + layer.params_shift[1])
    torch.testing.assert_close(layer(inputs), expected)


def test_it_is_an_ordinary_module():
    ours, theirs = twins(node(measuring(every_z)), SHAPES, init_method=torch.nn.init.normal_)
    inputs = torch.randn(2, 3)
    torch.testing.assert_close(ours(inputs), theirs(inputs))
    assert ours(inputs[:0]).shape == (0, 3)
    assert torch.equal(copy.deepcopy(ours)(inputs), ours(inputs))
    swapped = {"weights": torch.zeros(2, 3, 3)}
    theirs.load_state_dict(swapped)
    torch.testing.assert_close(torch.func.functional_call(ours, swapped, inputs), theirs(inputs))


def test_a_qnodes_noise_is_kept():
    plain = node(measuring(every_z), device="default.mixed")
    model = qml.NoiseModel({qml.noise.op_eq(qml.RX): qml.noise.partial_wires(qml.BitFlip, 0.2)})
    for noisy in (qml.add_noise(plain, model), qml.noise.insert(plain, qml.BitFlip, 0.2, "end")):
        assert_same(noisy, SHAPES, backend="default.mixed")
        with pytest.raises(QheadError, match=r"BitFlip .* Set backend to default\.mixed"):
            CircuitLayer.from_pennylane(noisy, layers=2)


def test_transforms_that_change_no_result_are_accepted():
    plain = node(measuring(lambda: [qml.expval(qml.X(0)), qml.expval(qml.Z(0))]))
    assert_same(qml.transforms.split_non_commuting(qml.compile(plain)), SHAPES)


def test_noise_inside_a_device_is_refused():
    device = qml.noise.insert(qml.device("default.mixed", wires=3), qml.BitFlip, 0.2)
    with pytest.raises(QheadError, match="device or transforms change its results"):
        TorchLayer(qml.QNode(measuring(every_z), device), SHAPES)(torch.zeros(1, 3))
    with pytest.raises(QheadError, match="whose noise cannot be read"):
        TorchLayer(node(measuring(every_z), device="null.qubit"), SHAPES)


def test_a_qnodes_shots_are_kept():
    sampled = node(measuring(every_z), shots=1)
    for layer in (TorchLayer(sampled, SHAPES), CircuitLayer.from_pennylane(sampled, layers=2)):
        assert layer(torch.randn(8, 3)).abs().eq(1).all()
    with pytest.raises(QheadError, match="QNode with 1 shots"):
        CircuitLayer.from_pennylane(sampled, layers=2, shots=None)
