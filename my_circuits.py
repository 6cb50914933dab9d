"""Your own circuits, as ordinary PennyLane functions. Try: model.ansatz: my_circuits:ladder"""

import pennylane as qml


def ladder(inputs, weights):
    """Each layer uploads the inputs again, turns every qubit, and joins neighbours."""
    qubits = len(inputs)
    for layer in weights:
        for wire in range(qubits):
            qml.RY(inputs[wire], wires=wire)
            qml.RZ(layer[wire, 0], wires=wire)
            qml.RY(layer[wire, 1], wires=wire)
        for wire in range(qubits - 1):
            qml.CZ(wires=[wire, wire + 1])
