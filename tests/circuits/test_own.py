"""Users' own PennyLane functions, against PennyLane running the functions themselves."""

import math
from functools import partial
from pathlib import Path

import numpy as np
import pennylane as qml
import pytest
import torch
from pydantic import TypeAdapter
from scipy.stats import unitary_group

from qhead import CircuitLayer
from qhead.base.errors import QheadError
from qhead.circuits.description import Circuit
from qhead.circuits.separable import separable
from qhead.circuits.settings import CircuitSettings

QUBITS = 3
WIRES = range(QUBITS)


def outputs_and_gradients(run, inputs, weights):
    outputs = run(inputs)
    mix = torch.linspace(-1, 2, outputs.numel(), dtype=outputs.dtype).view_as(outputs)
    return outputs, *torch.autograd.grad((outputs * mix).sum(), (inputs, weights))


def assert_matches(layer, function, device="default.qubit", low=-2.0, high=2.0):
    torch.manual_seed(0)
    qubits = layer.circuit.qubits
    torch.nn.init.uniform_(layer.double().weights, -2, 2)
    inputs = torch.empty(2, layer.circuit.inputs).double().uniform_(low, high).requires_grad_()

    @qml.qnode(qml.device(device))
    def reference(row):
        function(row, layer.weights)
        return [qml.expval(qml.Z(wire)) for wire in range(qubits)]

    def by_row(rows):
        return torch.stack([torch.stack(reference(row)) for row in rows])

    torch.testing.assert_close(
        outputs_and_gradients(layer, inputs, layer.weights),
        outputs_and_gradients(by_row, inputs, layer.weights),
        rtol=0,
        atol=1e-6 if device == "default.mixed" else 1e-9,  # which starts in single precision
    )


def templates(inputs, weights):
    qml.AngleEmbedding(inputs * np.pi / 2, WIRES)
    qml.StronglyEntanglingLayers(weights, WIRES)


def reuploading(x, params):
    for layer in params:
        qml.AngleEmbedding(layer[:, 0] * x + layer[:, 1], WIRES, rotation="Y")
        qml.BasicEntanglerLayers(params[:1, :, 0], WIRES)


def products(inputs, weights):
    qml.IQPEmbedding(inputs, WIRES, n_repeats=2)
    qml.QAOAEmbedding(inputs, weights, WIRES)


def torch_functions(inputs, weights):
    squashed = torch.arcsin(inputs.tanh())
    for wire in WIRES:
        qml.RY(squashed[wire] - torch.sigmoid(weights[wire]) ** 2, wire)
        qml.RX(torch.sum(torch.stack([inputs[0], weights[wire]]), dim=0) / 3, wire)
        qml.CRZ(inputs @ weights + inputs.mean(), [wire, (wire + 1) % QUBITS])


def amplitudes(inputs, weights):
    qml.AmplitudeEmbedding(inputs, WIRES, pad_with=0.0)
    for layer in weights:
        qml.CRot(*layer, wires=[2, 0])
        qml.Hadamard(1)


def pooling(inputs, weights):
    qml.AngleEmbedding(inputs, WIRES, rotation="Y")
    qml.ArbitraryUnitary(weights[:15], [0, 1])
    qml.cond(qml.measure(0), qml.RY)(weights[15], wires=2)


def matrices(inputs, weights):
    qml.BasisEmbedding([1, 0, 1], WIRES)
    qml.AngleEmbedding(inputs, WIRES)
    qml.QubitUnitary(unitary_group.rvs(4, random_state=0), [2, 0])
    qml.Barrier(WIRES)
    qml.adjoint(qml.Rot)(*weights[0], wires=1)
    qml.ctrl(qml.RY, control=[0, 1])(weights[1, 0], wires=2)
    qml.ctrl(qml.Rot, [2, 1], control_values=[0, 1])(*weights[1], wires=0)
    qml.ctrl(qml.IsingXX, 1)(inputs[0], wires=[0, 2])
    qml.ctrl(qml.PhaseShift, [1, 0])(inputs[1], wires=2)
    qml.PauliRot(weights[1, 2], "XYZ", WIRES)


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (templates, (2, 3, 3)),
        (reuploading, (2, 3, 2)),
        (products, (2, 6)),
        (torch_functions, (3,)),
        (amplitudes, (2, 3)),
        (pooling, (16,)),
        (matrices, (2, 3)),
    ],
)
def test_functions_run_fast_with_inferred_shapes_and_survive_json(function, shape):
    circuit = CircuitLayer.from_pennylane(function, QUBITS, layers=2).circuit
    assert circuit.weight_shape == shape
    adapter = TypeAdapter(Circuit)
    assert adapter.validate_json(adapter.dump_json(circuit)) == circuit
    assert_matches(CircuitLayer.from_circuit(circuit), function)


GATE_NAMES = """RX RY RZ PhaseShift Rot U2 U3 CRX CRY CRZ CRot ControlledPhaseShift IsingXX IsingYY
IsingZZ IsingXY SingleExcitation PSWAP H X Y Z S T SX CNOT CY CZ CH SWAP ISWAP SISWAP ECR Toffoli
CCZ CSWAP""".split()  # noqa: SIM905


@pytest.mark.parametrize("seed", range(3))
def test_random_circuits_of_every_common_gate(seed):
    def scrambled(inputs, weights):
        rng = np.random.default_rng(seed)
        values = [*inputs, *weights]
        qml.AngleEmbedding(inputs, range(4), rotation="Y")
        for name in rng.permutation(GATE_NAMES):
            gate = getattr(qml, name)
            angles = [rng.normal() * values[i] + 0.3 for i in rng.choice(9, gate.num_params)]
            gate(*angles, wires=rng.permutation(4)[: gate.num_wires].tolist())

    assert_matches(CircuitLayer.from_pennylane(scrambled, 4, weight_shape=[5]), scrambled)


@pytest.mark.parametrize("library", [np, qml.numpy, qml.math])
def test_numpy_functions_in_angles(library):
    def chebyshev(inputs, weights, library=library):
        for wire in WIRES:
            qml.RY(weights[wire] * library.arcsin(library.clip(inputs, -0.5, 0.5))[wire], wire)
            qml.RZ(library.arccos(inputs[wire] ** 2), wire)
            qml.IsingXX(library.sqrt(library.sum(inputs * inputs)), [wire, (wire + 1) % QUBITS])

    layer = CircuitLayer.from_pennylane(chebyshev, QUBITS)
    assert_matches(layer, partial(chebyshev, library=torch), low=-0.9, high=0.9)


@pytest.mark.parametrize("encoding", ["angle", "hadamard_angle", "amplitude"])
def test_a_template_follows_the_chosen_encoding(encoding):
    traced = CircuitLayer.from_pennylane(qml.StronglyEntanglingLayers, 4, 3, encoding=encoding)
    assert traced.circuit == CircuitLayer(4, 3, encoding=encoding).circuit


def test_a_qnode_that_returns_each_z_is_accepted():
    @qml.qnode(qml.device("default.qubit"))
    def node(weights, x):
        templates(x, weights)
        return [qml.expval(qml.PauliZ(wire)) for wire in WIRES]

    assert_matches(CircuitLayer.from_pennylane(node, QUBITS, 2), templates)


def test_more_amplitudes_than_qubits():
    layer = CircuitLayer.from_pennylane(amplitudes, QUBITS, 2, inputs=8)
    assert (layer.circuit.start, layer.circuit.inputs) == ("amplitudes", 8)
    assert_matches(layer, amplitudes)


@pytest.mark.parametrize("backend", ["fast", "lightning.qubit"])
def test_parameter_shift_follows_shared_weights_and_formulas(backend):
    layer = CircuitLayer.from_pennylane(
        reuploading, QUBITS, 2, backend=backend, gradient="parameter_shift"
    )
    assert layer.circuit.runs_per_row() == 1 + 2 * 12
    assert layer.circuit.runs_per_row(trained=False) == 1 + 2 * 6
    assert_matches(layer, reuploading)


def damped(inputs, weights):
    templates(inputs, weights)
    qml.GeneralizedAmplitudeDamping(0.2, 0.3, wires=1)
    qml.CRX(weights[0, 0, 0], [1, 2])
    qml.DepolarizingChannel(0.1, wires=2)


def special(inputs, weights):
    qml.AngleEmbedding(inputs, WIRES)
    qml.SpecialUnitary(weights[:15] * inputs[0], [0, 2])


def amplitudes_then_angles(inputs, weights):
    qml.AmplitudeEmbedding(inputs[:2], [1], normalize=True)
    templates(inputs, weights)


@pytest.mark.parametrize(
    ("function", "gate", "backend"),
    [
        (damped, "GeneralizedAmplitudeDamping", "default.mixed"),
        (special, "SpecialUnitary", "default.qubit"),
        (amplitudes_then_angles, "StatePrep", "default.qubit"),
    ],
)
def test_the_backend_named_for_a_foreign_gate_runs_it(function, gate, backend):
    with pytest.raises(QheadError, match=f"{gate} on wires .* Set backend to {backend}"):
        CircuitLayer.from_pennylane(function, QUBITS, 1)
    layer = CircuitLayer.from_pennylane(function, QUBITS, 1, backend=backend)
    assert_matches(layer, function, backend)


def test_a_gate_without_a_shift_rule_is_refused():
    with pytest.raises(QheadError, match="SpecialUnitary has no two-term shift rule"):
        CircuitLayer.from_pennylane(special, QUBITS, 1, backend="default.qubit", shots=10)


def test_the_separable_control_keeps_noise_in_its_place():
    circuit = CircuitLayer.from_pennylane(damped, QUBITS, 1, backend="default.mixed").circuit
    kept = [(step.name, step.wires) for step in separable(circuit).operations()]
    assert [name for name, wires in kept if wires == (1,)][4:] == ["GeneralizedAmplitudeDamping"]
    assert kept[-1] == ("DepolarizingChannel", (2,))


def branches(inputs, weights):
    qml.RY(inputs[0] if inputs[0] < 100 else weights[0], 0)


def uses_math(inputs, weights):
    qml.RY(math.sin(inputs[0]), 0)


def misspelt(inputs, weights):
    qml.Ry(inputs[0], 0)


def off_the_end(inputs, weights):
    qml.CRY(inputs[0], [0, 3])


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (branches, "`less` of an input or a weight cannot be recorded"),
        (uses_math, "plain number"),
        (misspelt, "no attribute 'Ry'"),
        (off_the_end, "CRY on wires .0, 3.: the wires are 0 to 2"),
    ],
)
def test_faults_name_the_file_and_line(function, reason):
    line = function.__code__.co_firstlineno + 1
    with pytest.raises(QheadError, match=f"test_own.py, line {line}: .*{reason}"):
        CircuitLayer.from_pennylane(function, QUBITS, 2)


def changeable(inputs, weights, rng=np.random.default_rng(0)):  # noqa: B008
    templates(inputs + rng.normal(), weights)


def any_width(weights, wires):
    for layer in weights:
        for wire in wires:
            for angle in np.ravel(layer[wire]):
                qml.RY(angle, wire)


def measuring(measure):
    return lambda inputs, weights: (templates(inputs, weights), measure())[1]


@pytest.mark.parametrize(
    ("function", "options", "reason"),
    [
        (changeable, {}, "other results than its traced circuit"),
        (any_width, {}, "Choose one with weight_shape"),
        (templates, {"encoding": "amplitude"}, "encodes them itself"),
        (templates, {"weight_shape": (2, 3, 2)}, "third dimension"),
        (lambda inputs, weights: qml.RY(inputs[0], 0), {}, "depends on the weights"),
        (measuring(lambda: qml.measure(0, reset=True)), {}, "reset or used again"),
        (measuring(lambda: qml.measure(0, postselect=1)), {}, "no backend here postselects"),
        (measuring(lambda: qml.var(qml.Z(0))), {}, "Return qml.expval"),
        (measuring(lambda: qml.sample(wires=0)), {}, "Return qml.expval"),
        (measuring(lambda: qml.expval(1j * qml.Z(0))), {}, "Hermitian"),
        (measuring(lambda: (qml.measure(0), qml.expval(qml.X(0)))), {}, "only along Z"),
        (lambda x, w: qml.expval(w.sum() * qml.Z(0)), {}, "combined with a PauliZ"),
        (lambda x, w: qml.expval(qml.s_prod(w.sum(), qml.Z(0))), {}, "must be fixed"),
        (templates, {"observables": "ZZZ"}, "Set observables to null"),
        (templates, {"input_argument": "input"}, "Did you mean inputs"),
        (templates, {"weight_shape": {"weights": 3, "bias": 3}}, "Give one for each"),
        (templates, {"weight_shape": {"weights": [0]}}, "weight_shape.weights.0"),
    ],
)
def test_refusals(function, options, reason):
    with pytest.raises(QheadError, match=reason):
        CircuitLayer.from_pennylane(function, QUBITS, 2, **options)


def test_a_weight_shape_may_name_layers_and_qubits():
    settings = CircuitSettings(
        qubits=2, layers=3, ansatz="mine:any_width", weight_shape=["layers", "qubits", 5]
    )
    assert settings.trace(any_width).weight_shape == (3, 2, 5)


@pytest.mark.parametrize(("qubits", "layers"), [(1, 1), (2, 3), (3, 2), (5, 1)])
def test_the_bundled_ladder_fits_any_size(monkeypatch, qubits, layers):
    monkeypatch.chdir(Path(__file__).parents[2])
    layer = CircuitLayer(qubits, layers, ansatz="my_circuits:ladder")
    assert layer.weights.shape == (layers, qubits, 2)


def test_only_an_edit_to_the_gates_changes_the_circuit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def describe(body, ansatz="mine:turn"):
        Path("mine.py").write_text(f"import pennylane as qml\ndef turn(weights):\n    {body}\n")
        return CircuitSettings(qubits=1, layers=1, ansatz=ansatz, weight_shape=[1]).describe()

    first = describe("qml.RY(weights[0], 0)")
    assert describe("qml.RX(weights[0], 0)") != first
    assert describe("qml.RY(weights[0], wires=0)  # the same gate") == first
    with pytest.raises(QheadError, match=r"mine.py, line 3: .* was never closed"):
        describe("qml.RY(")
    with pytest.raises(QheadError, match=r"no turns\. Did you mean turn"):
        describe("pass", "mine:turns")
    with pytest.raises(QheadError, match=r"needs the file yours\.py"):
        describe("pass", "yours:turn")
