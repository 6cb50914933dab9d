"""OpenQASM 3 as Qiskit reads it, cost on a device, and drawings."""

import numpy as np
import pennylane as qml
import pytest
import torch

from qhead import CircuitLayer
from qhead.base.errors import QheadError
from qhead.circuits.ansatzes import ANSATZES, built_in_circuit
from qhead.hardware.cost import transpiled
from qhead.hardware.drawing import draw_circuit
from qhead.hardware.qasm import to_qasm


def assert_qiskit_agrees(layer, fix_row=False):
    pytest.importorskip("qiskit_qasm3_import")
    from qiskit import qasm3
    from qiskit.quantum_info import Statevector

    torch.manual_seed(0)
    torch.nn.init.uniform_(layer.weights, -3, 3)
    row = torch.randn(layer.circuit.inputs).tolist()
    program = qasm3.loads(to_qasm(layer.circuit, layer.weights, row if fix_row else None))
    measured = [
        [program.find_bit(bit).index for bit in (*step.qubits, *step.clbits)]
        for step in program.data
        if step.name == "measure"
    ]
    assert measured == [[wire, wire] for wire in range(layer.circuit.qubits)]
    program.remove_final_measurements()
    state = Statevector(program.assign_parameters([] if fix_row else row))
    expected = [state.probabilities([wire]) @ [1, -1] for wire in range(program.num_qubits)]
    np.testing.assert_allclose(layer(torch.tensor([row])).detach()[0], expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("ansatz", ANSATZES)
@pytest.mark.parametrize("encoding", ["angle", "hadamard_angle", "amplitude"])
def test_built_in_circuits(ansatz, encoding):
    assert_qiskit_agrees(CircuitLayer(5, 2, ansatz, encoding), fix_row=encoding == "amplitude")


def test_inputs_keep_their_order_past_ten():
    assert_qiskit_agrees(CircuitLayer(12, 1, "dressed"))


@pytest.mark.parametrize("qubits", [1, 2, 10])
def test_amplitudes_at_other_widths(qubits):
    assert_qiskit_agrees(CircuitLayer(qubits, 1, "dressed", "amplitude"), fix_row=True)


def products(inputs, weights):
    qml.RY(np.sin(weights[0]) * inputs[0] - 0.5, 0)
    qml.RX(-2 * inputs[0] * inputs[1] / (3 + inputs[1]), 1)
    qml.CRX(weights[1] + 1e-7 * inputs[1], [0, 1])


def squashed(inputs, weights):
    products(np.tanh(inputs), weights)


def test_own_circuits():
    assert_qiskit_agrees(CircuitLayer.from_pennylane(products, 2))
    layer = CircuitLayer.from_pennylane(squashed, 2)
    assert_qiskit_agrees(layer, fix_row=True)
    with pytest.raises(QheadError, match=r"the tanh of an input.*--row"):
        to_qasm(layer.circuit, layer.weights)


@pytest.mark.parametrize(
    ("row", "reason"),
    [(None, "different gates for each row"), ([1], "takes 2 inputs"), ([1, np.nan], "finite")],
)
def test_amplitudes_need_a_good_row(row, reason):
    layer = CircuitLayer(2, 1, encoding="amplitude")
    with pytest.raises(QheadError, match=reason):
        to_qasm(layer.circuit, layer.weights, row)


def test_a_chain_fits_a_heavy_hex_map_and_a_ring_needs_swaps():
    pytest.importorskip("qiskit_qasm3_import")
    chain, ring = (
        list(transpiled(built_in_circuit(6, 1, ansatz, "angle"), seed=0))
        for ansatz in ("hardware_efficient", "strongly_entangling")
    )
    assert [row["two_qubit_gates"] for row in chain] == [5, 5, 5]
    assert all(row["two_qubit_gates"] > 6 for row in ring)
    assert [row["basis"] for row in chain] == ["rz sx x cx", "rz sx x ecr", "rz sx x cz"]


def test_a_drawing():
    assert draw_circuit(built_in_circuit(3, 1, "strongly_entangling", "angle")).splitlines() == [
        "0: ─RY(x0)─RZ(w0)─RY(w1)─RZ(w2)─╭●────╭X─<Z>",
        "1: ─RY(x1)─RZ(w3)─RY(w4)─RZ(w5)─╰X─╭●─│──<Z>",
        "2: ─RY(x2)─RZ(w6)─RY(w7)─RZ(w8)────╰X─╰●─<Z>",
    ]


def weighted(inputs, weights):
    products(inputs, weights)
    word = 0.5 * qml.Y(0) @ qml.Z(1) - qml.X(0) + 2 * qml.I(0)
    return [qml.expval(word), qml.probs(1)]


def test_each_basis_has_its_program():
    pytest.importorskip("qiskit_qasm3_import")
    from qiskit import qasm3
    from qiskit.quantum_info import Statevector

    layer, row = CircuitLayer.from_pennylane(weighted, 2), [0.7, -1.1]
    torch.nn.init.uniform_(layer.weights, 1, 2)
    texts = [to_qasm(layer.circuit, layer.weights, row, basis) for basis in (0, 1)]
    assert "// Basis 0 reads Y0 Z1" in texts[0] and "// Basis 1 reads X0" in texts[1]
    first, second = (Statevector(qasm3.loads(t).remove_final_measurements(False)) for t in texts)
    word = 0.5 * first.probabilities() @ [1, -1, -1, 1] - second.probabilities([0]) @ [1, -1] + 2
    expected = [word, *first.probabilities([1])]
    np.testing.assert_allclose(layer(torch.tensor([row])).detach()[0], expected, atol=1e-5)
    with pytest.raises(QheadError, match="bases 0 to 1"):
        to_qasm(layer.circuit, layer.weights, row, basis=2)


def test_a_drawing_lists_the_outputs():
    assert draw_circuit(CircuitLayer.from_pennylane(weighted, 2).circuit).splitlines()[-3:] == [
        "y0 = 0.5*<Y0 Z1> - <X0> + 2",
        "y1 = <[1=0]>",
        "y2 = <[1=1]>",
    ]


def test_a_drawing_spells_formulas():
    drawing = draw_circuit(CircuitLayer.from_pennylane(squashed, 2).circuit, width=200)
    assert "RY((sin(w0)*tanh(x0))-0.5)" in drawing


def test_a_wide_drawing_folds_and_loses_nothing():
    drawing = draw_circuit(built_in_circuit(11, 6, "strongly_entangling", "amplitude"), width=60)
    assert max(map(len, drawing.splitlines())) <= 60
    assert (drawing.count("(w"), drawing.count("●"), drawing.count("Amplitudes")) == (198, 66, 11)
