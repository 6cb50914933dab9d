"""Qiskit's circuits and OpenQASM files, against Qiskit's own state vectors."""

from pathlib import Path

import numpy as np
import pytest
import torch

from qhead import CircuitLayer
from qhead.base.errors import QheadError
from qhead.circuits.own.sources import data_files
from qhead.circuits.settings import CircuitSettings
from qhead.hardware.qasm import to_qasm

pytest.importorskip("qiskit_qasm3_import")
from qiskit import QuantumCircuit, qasm3
from qiskit.circuit import Parameter, ParameterVector, library
from qiskit.quantum_info import SparsePauliOp, Statevector

EACH_Z = ["IIZ", "IZI", "ZII"]


def assert_agrees(layer, circuit, parameters, observables):
    """`parameters` are the inputs, then the weights. Slopes are compared along one direction."""
    torch.manual_seed(0)
    point, direction = torch.rand(2, len(parameters), dtype=torch.float64)

    def theirs(values):
        bound = circuit.assign_parameters(dict(zip(parameters, values.tolist(), strict=True)))
        state = Statevector(bound)
        return np.array([state.expectation_value(SparsePauliOp(o)).real for o in observables])

    width = layer.circuit.inputs
    weights = point.requires_grad_()[width:].view(layer.weights.shape)
    (ours,) = torch.func.functional_call(layer, {"weights": weights}, point[None, :width])
    np.testing.assert_allclose(ours.detach(), theirs(point), atol=1e-9)
    slope = (theirs(point + 1e-6 * direction) - theirs(point - 1e-6 * direction)).sum() / 2e-6
    assert (torch.autograd.grad(ours.sum(), point)[0] @ direction).item() == pytest.approx(
        slope, abs=1e-6
    )


@pytest.mark.parametrize("seed", range(4))
def test_random_circuits_with_random_observables(seed):
    rng = np.random.default_rng(seed)
    inputs, weights = ParameterVector("a", 3), ParameterVector("b", 11)
    circuit = QuantumCircuit(3)
    for index, weight in enumerate(weights):
        circuit.ry(
            weight * inputs[index % 3].arcsin() + (inputs[0] / (2 + weight)).cos(), index % 3
        )
    for kind in library.get_standard_gate_name_mapping().values():
        if kind.num_qubits in (1, 2, 3) and kind.name not in ("delay", "measure", "reset"):
            angles = [rng.normal() * weights[i] for i in rng.choice(11, len(kind.params))]
            circuit.append(kind.base_class(*angles), rng.permutation(3)[: kind.num_qubits].tolist())
    words = ["".join(rng.choice(list("IXYZ"), 3)) for _ in range(4)]
    observables = [words[0], SparsePauliOp(words[1:], rng.normal(size=3)), "-IIY"]
    order = [weights[index] for index in rng.permutation(11)]
    layer = CircuitLayer.from_qiskit(circuit, inputs[::-1], order, observables)
    assert_agrees(layer, circuit, [*inputs[::-1], *order], observables)


def classifier(qubits=3, layers=3):
    encoder, ansatz = (
        library.zz_feature_map(qubits, 2),
        library.real_amplitudes(qubits, reps=layers),
    )
    return encoder.compose(ansatz), list(encoder.parameters), list(ansatz.parameters)


def test_the_zz_encoding_is_qiskits():
    circuit, inputs, weights = classifier()
    ansatz = library.real_amplitudes(3, reps=3)
    layer = CircuitLayer.from_qiskit(ansatz, encoding="zz", repeats=2)
    assert_agrees(layer, circuit, inputs + weights, EACH_Z)


@pytest.mark.parametrize("ansatz", ["mine.qasm", "mine:circuit", "mine:build", "mine:with_lists"])
def test_an_ansatz_names_a_circuit_or_a_file(ansatz, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    circuit, inputs, weights = classifier()  # over ten weights, so that their order matters
    Path("mine.qasm").write_text(qasm3.dumps(circuit), encoding="utf-8")
    Path("mine.py").write_text(
        "from qiskit.circuit.library import real_amplitudes, zz_feature_map\n"
        "def build(qubits, layers):\n"
        "    return zz_feature_map(qubits, 2).compose(real_amplitudes(qubits, reps=layers))\n"
        "circuit = build(3, 3)\n"
        "def with_lists():\n"
        "    return circuit, circuit.parameters[:3], circuit.parameters[3:]\n"
    )
    layer = CircuitLayer(3, 3, ansatz, observables=["ZZZ", "XIY"])
    assert_agrees(layer, circuit, inputs + weights, ["ZZZ", "XIY"])
    assert data_files(ansatz) == ([] if ":" in ansatz else [Path("mine.qasm")])


def test_an_exported_circuit_loads_again(tmp_path):
    layer, inputs = CircuitLayer(3, 1, encoding="iqp"), torch.randn(2, 3)
    torch.nn.init.normal_(layer.weights)
    (path := tmp_path / "out.qasm").write_text(to_qasm(layer.circuit, layer.weights))
    torch.testing.assert_close(CircuitLayer(ansatz=str(path))(inputs), layer(inputs))


def two_letters():
    circuit = QuantumCircuit(2, 1)
    circuit.reset([0, 1])
    circuit.ry(Parameter("theta") + 2 * Parameter("phi"), 1)
    return circuit


def test_only_measured_qubits_are_outputs_and_the_data_can_be_named():
    circuit = two_letters()
    circuit.measure(1, 0)
    layer = CircuitLayer.from_qiskit(circuit, input_argument="phi").requires_grad_(False)
    torch.testing.assert_close(layer(torch.ones(1, 1))[0], (layer.weights + 2).cos())


def test_refusals(tmp_path):
    circuit = two_letters()
    phi, theta = circuit.parameters
    for options, reason in [
        ({}, "Set input_argument"),
        ({"inputs": [phi], "weights": []}, "theta, which is in neither"),
        ({"inputs": [phi], "weights": [phi, theta]}, "twice"),
        ({"inputs": [Parameter("x")]}, "has no parameter"),
        ({"inputs": [phi], "observables": "Z"}, "has 2 qubits, but an observable has 1"),
        ({"inputs": [phi], "observables": "ZQ"}, "cannot be used"),
        ({"inputs": [phi], "observables": "iZZ"}, "real numbers"),
        ({"inputs": [phi], "encoding": "zz"}, "encodes them itself"),
    ]:
        with pytest.raises(QheadError, match=reason):
            CircuitLayer.from_qiskit(circuit, **options)
    circuit.measure(1, 0)
    circuit.h(1)
    with pytest.raises(QheadError, match="after measuring it"):
        CircuitLayer.from_qiskit(circuit, [phi])
    (path := tmp_path / "bad.qasm").write_text("OPENQASM 3.0;\nqubit[2] q;\nnothing q[0];\n")
    with pytest.raises(QheadError, match=r"bad\.qasm is not OpenQASM 3.*3,"):
        CircuitSettings(ansatz=str(path)).describe()
    path.write_text("OPENQASM 3.0;\nqubit[2] q\nreset q;\n")
    with pytest.raises(QheadError, match=r"bad\.qasm, line 3,"):
        CircuitSettings(ansatz=str(path)).describe()
