"""Any observables, gate by gate under torch's autograd."""

import torch
from torch import Tensor

from qhead.circuits.angles import AngleTable, unit_rows
from qhead.circuits.description import Circuit

MATRICES = {
    "I": [[1, 0], [0, 1]],
    "X": [[0, 1], [1, 0]],
    "Y": [[0, -1j], [1j, 0]],
    "Z": [[1, 0], [0, -1]],
    "0": [[1, 0], [0, 0]],
    "1": [[0, 0], [0, 1]],
    "H": [[0.5**0.5, 0.5**0.5], [0.5**0.5, -(0.5**0.5)]],
}


def plain_expectations(circuit: Circuit, inputs: Tensor, weights: Tensor) -> Tensor:
    rows, size = len(inputs), 2**circuit.qubits
    start = unit_rows(inputs) if circuit.start == "amplitudes" else inputs.new_ones(rows, 1)
    state = torch.nn.functional.pad(start, (0, size - start.shape[1])) + 0j
    matrices = {name: state.new_tensor(matrix) for name, matrix in MATRICES.items()}
    angles = AngleTable(circuit, [g.angle for g in circuit.gates if g.angle])(inputs, weights)
    halves = iter(angles.T[..., None] / 2)

    def apply(name: str, wire: int, state: Tensor) -> Tensor:
        return (matrices[name] @ state.unflatten(1, (2**wire, 2, -1))).flatten(1)

    for name, wires, angle in circuit.gates:
        if angle:
            half = next(halves)
            state = half.cos() * state - 1j * half.sin() * apply(name[1], wires[0], state)
        elif name == "H":
            state = apply(name, wires[0], state)
        else:
            acted = apply("X" if name == "CNOT" else "Z", wires[1], apply("1", wires[0], state))
            state = apply("0", wires[0], state) + acted
    outputs = []
    for observable in circuit.observables:
        total = torch.zeros_like(state)
        for coefficient, factors, wires in observable:
            acted = state
            for factor, wire in zip(factors, wires, strict=True):
                acted = apply(factor, wire, acted)
            total = total + coefficient * acted
        outputs.append((state.conj() * total).real.sum(1))
    return torch.stack(outputs, 1)
