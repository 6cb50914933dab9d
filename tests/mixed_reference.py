"""The noise model on PennyLane's density-matrix simulator, for tests and benchmarks."""

from itertools import product

import numpy as np
import pennylane as qml

PAULIS = [np.eye(2), *(axis.compute_matrix() for axis in (qml.X, qml.Y, qml.Z))]


def mixed_expectations(operations, qubits, rates, observables=None):
    """Each Z, or each observable of Zs, with a depolarising channel after each gate but RZ."""
    one, two, readout = rates
    chances = [1 - two] + [two / 15] * 15
    pairs = product(PAULIS, repeat=2)
    kraus = [np.sqrt(p) * np.kron(a, b) for p, (a, b) in zip(chances, pairs, strict=True)]
    noisy = []
    for operation in operations:
        noisy.append(operation)
        if operation.name in ("CNOT", "CZ"):
            noisy.append(qml.QubitChannel(kraus, operation.wires))
        elif operation.name != "RZ":
            noisy.append(qml.DepolarizingChannel(one, operation.wires))
    noisy += [qml.BitFlip(readout, wire) for wire in range(qubits)]
    observables = observables or [qml.Z(wire) for wire in range(qubits)]
    tape = qml.tape.QuantumScript(noisy, [qml.expval(each) for each in observables])
    return np.array(qml.execute([tape], qml.device("default.mixed", wires=qubits))[0])


def from_qiskit(program):
    """A transpiled program's operations on just the qubits in use, and where each wire ends."""
    kinds = {"rz": qml.RZ, "sx": qml.SX, "x": qml.X, "cx": qml.CNOT}
    places, operations, ends = {}, [], {}
    for step in program.data:
        if step.name != "barrier":
            wires = [places.setdefault(qubit, len(places)) for qubit in step.qubits]
            if step.name == "measure":
                ends[program.find_bit(step.clbits[0]).index] = wires[0]
            else:
                operations.append(kinds[step.name](*map(float, step.params), wires=wires))
    return operations, len(places), [ends[wire] for wire in sorted(ends)]


def strongly_entangling(row, weights):
    """PennyLane's template after RY angles, down to single rotations and CNOTs."""
    wires = range(len(row))
    operations = [qml.RY(row[wire], wire) for wire in wires]
    for operation in qml.StronglyEntanglingLayers(weights, wires).decomposition():
        operations += operation.decomposition() if operation.name == "Rot" else [operation]
    return operations
