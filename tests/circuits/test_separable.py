"""The separable control is unentangled, and counts only weights that act."""

from dataclasses import replace

import pennylane as qml
import pytest
import torch

from qhead import CircuitLayer
from qhead.base.errors import QheadError
from qhead.circuits.ansatzes import ANSATZES, built_in_circuit
from qhead.circuits.separable import separable

WIRES = range(3)


@pytest.mark.parametrize("ansatz", ANSATZES)
@pytest.mark.parametrize("encoding", ["angle", "hadamard_angle"])
def test_a_built_in_circuit_loses_its_cnots_and_nothing_else(ansatz, encoding):
    for qubits in (2, 5):
        circuit = built_in_circuit(qubits, 3, ansatz, encoding)
        gates = tuple(gate for gate in circuit.gates if gate.name != "CNOT")
        assert separable(circuit) == replace(circuit, gates=gates)


def ring(gate, closing=qml.Hadamard, measure=lambda: None):
    def circuit(inputs, weights):
        qml.AngleEmbedding(inputs, WIRES, rotation="Y")
        for wire in WIRES:
            qml.RX(0.4, wire)
        for wire in WIRES:
            gate(*weights[wire], wires=[wire, (wire + 1) % 3])
        for wire in WIRES:
            closing(wire)
        return measure()

    return CircuitLayer.from_pennylane(circuit, 3, weight_shape=(3, gate.num_params or 1)).circuit


@pytest.mark.parametrize(
    ("gate", "options", "living"),
    [
        (qml.CRZ, {}, 3),
        (qml.CRY, {}, 3),
        (qml.CRot, {}, 9),
        (qml.ControlledPhaseShift, {}, 3),
        (qml.IsingZZ, {}, 3),
        (qml.CRZ, {"closing": qml.Identity}, 0),  # a phase just ahead of <Z>
        (qml.CRY, {"measure": lambda: qml.probs(1)}, 1),
        (qml.CRY, {"measure": lambda: qml.expval(qml.X(0) @ qml.Z(2))}, 2),
    ],
)
def test_every_counted_weight_has_a_gradient(gate, options, living):
    circuit = ring(gate, **options)
    control = separable(circuit)
    assert (control.weight_count, control.outputs) == (living, circuit.outputs)
    torch.manual_seed(0)
    layer, inputs = CircuitLayer.from_circuit(control).double(), torch.randn(4, 3).double()
    torch.nn.init.uniform_(layer.weights, -2, 2)
    outputs = layer(inputs.requires_grad_())
    (outputs * torch.randn_like(outputs)).sum().backward()
    assert not living or layer.weights.grad.abs().min() > 1e-6
    for wire in WIRES:
        halves = layer.states(inputs).view(4, 2, 2, 2).movedim(wire + 1, 1).flatten(2)
        assert torch.linalg.svdvals(halves)[:, 1].max() < 1e-9


def carried(inputs, weights):
    qml.RY(inputs[0], 0)
    qml.CRY(weights[0], [0, 1])
    return qml.expval(qml.Z(1))


@pytest.mark.parametrize(
    ("layer", "reason"),
    [
        (lambda: CircuitLayer(3, 1, encoding="amplitude"), "amplitude encoding entangles"),
        (lambda: CircuitLayer(1, 2), "no entangling gate"),
        (lambda: CircuitLayer.from_pennylane(carried, 2), "only entangling gates carry the inputs"),
    ],
)
def test_it_says_where_there_is_none(layer, reason):
    with pytest.raises(QheadError, match=f"no separable control: .*{reason}"):
        separable(layer().circuit)
