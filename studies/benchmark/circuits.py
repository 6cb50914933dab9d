"""The benchmark's circuits. One that takes no inputs follows its block's `encoding`."""

import pennylane as qml


def reupload(inputs, scales, angles, last, read):
    """Three inputs to a qubit, loaded again in every layer. It reads the first `read` qubits."""
    qubits = last.shape[1]
    padded = [*inputs, 0.0, 0.0]

    def scaled(wire, factors):
        return [padded[3 * wire + axis] * factors[wire, axis] for axis in range(3)]

    for layer in range(len(angles)):
        for wire in range(qubits):
            qml.Rot(*scaled(wire, scales[layer]), wires=wire)
            qml.Rot(*angles[layer, wire], wires=wire)
        for wire in range(layer % 2, qubits - 1, 2):
            qml.CZ([wire, wire + 1])
    for wire in range(qubits):
        turns = zip(scaled(wire, last[0]), last[1, wire], strict=True)
        qml.Rot(*(turn + shift for turn, shift in turns), wires=wire)
    return mean_z(read)


def reupload_read_first(inputs, scales, angles, last):
    return reupload(inputs, scales, angles, last, read=1)


def reupload_read_half(inputs, scales, angles, last, qubits):
    return reupload(inputs, scales, angles, last, read=max(qubits // 2, 1))


def reupload_read_all(inputs, scales, angles, last, qubits):
    return reupload(inputs, scales, angles, last, read=qubits)


def dressed(weights, wires):
    for layer in weights:
        for wire in wires:
            qml.RY(layer[wire], wire)
        # A ring of two wires is one gate.
        for wire in wires if len(wires) > 2 else wires[:-1]:
            qml.CNOT([wire, (wire + 1) % len(wires)])


def entangling_layers(weights, wires):
    qml.StronglyEntanglingLayers(weights, wires, imprimitive=qml.CZ)
    return qml.expval(qml.Z(0) @ qml.Z(1))


def separable(inputs, weights, last, wires):
    for wire in wires:
        for layer in weights:
            qml.Rot(*layer[wire], wires=wire)
            qml.RY(inputs[wire], wire)
        qml.Rot(*last[wire], wires=wire)
    return mean_z(len(wires), times=6)


def heisenberg(inputs, weights, layers):
    """From a random product state, `layers` Trotter steps of a chain that the inputs couple."""
    for wire, angles in enumerate(weights):
        qml.Rot(*angles, wires=wire)
    for _ in range(layers):
        for wire, coupling in enumerate(inputs):
            for gate in (qml.IsingXX, qml.IsingYY, qml.IsingZZ):
                gate(coupling * len(inputs) / layers, [wire, wire + 1])


def mean_z(qubits, times=1):
    return qml.expval(qml.dot([times / qubits] * qubits, [qml.Z(wire) for wire in range(qubits)]))
