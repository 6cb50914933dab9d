"""Random circuits, and a gate-by-gate reference that shares no code with the simulator."""

import random

import torch

from qhead.circuits.description import Angle, Circuit, Gate

PAULIS = {"RX": [[0, 1], [1, 0]], "RY": [[0, -1j], [1j, 0]], "RZ": [[1, 0], [0, -1]]}
EVERY_GATE = ("RX", "RY", "RZ", "H", "CNOT", "CZ")
REAL_GATES = ("RY", "H", "CNOT")


def random_circuit(seed, qubits, gates, names=EVERY_GATE, start="zeros", input_share=0.2):
    """Gates in any order, with shared weights, re-uploaded inputs, scales and offsets."""
    rng = random.Random(seed)
    inputs, weights = min(qubits + 1, 2**qubits), gates // 3 + 1

    def gate():
        name = rng.choice([name for name in names if qubits > 1 or name[0] != "C"])
        wires = tuple(rng.sample(range(qubits), 2 if name[0] == "C" else 1))
        if name not in PAULIS:
            return Gate(name, wires)
        [source] = rng.choices(["input", "weight", "constant"], [input_share, 0.7, 0.1])
        index = rng.randrange(inputs if source == "input" else weights)
        return Gate(name, wires, Angle(source, index, rng.uniform(-2, 2), rng.uniform(-1, 1)))

    return Circuit(qubits, inputs, (weights,), tuple(gate() for _ in range(gates)), start)


def random_values(circuit, batch, dtype=torch.float64):
    """Inputs, weights, and the gradient that a loss hands back."""
    generator = torch.Generator().manual_seed(batch)
    shapes = (batch, circuit.inputs), circuit.weight_shape, (batch, circuit.qubits)
    return [torch.randn(s, generator=generator, dtype=torch.float64).to(dtype) for s in shapes]


def values_and_gradients(function, inputs, weights, upstream):
    leaves = [inputs.detach().requires_grad_(), weights.detach().requires_grad_()]
    outputs = function(*leaves)
    gradients = torch.autograd.grad(outputs, leaves, upstream, materialize_grads=True)
    return outputs.detach(), *gradients


def reference_states(circuit, inputs, weights):
    batch = len(inputs)
    start = inputs if circuit.start == "amplitudes" else torch.ones(batch, 1) + 0 * weights.sum()
    start = start.double() / start.double().norm(dim=1, keepdim=True)
    state = torch.nn.functional.pad(start, (0, 2**circuit.qubits - start.shape[1])) + 0j
    state = state.reshape(batch, *[2] * circuit.qubits)
    for gate in circuit.gates:
        axes, front = [wire + 1 for wire in gate.wires], [1, 2][: len(gate.wires)]
        moved = state.movedim(axes, front)
        product = _matrix(gate, inputs, weights) @ moved.reshape(batch, 2 ** len(axes), -1)
        state = product.reshape(moved.shape).movedim(front, axes)
    return state.flatten(1)


def reference_expectations(circuit, inputs, weights):
    states = reference_states(circuit, inputs, weights)
    bits = torch.arange(2**circuit.qubits)[:, None] >> torch.arange(circuit.qubits).flip(0) & 1
    return (states.real**2 + states.imag**2) @ (1 - 2 * bits).double()


def _matrix(gate, inputs, weights):
    def matrix(rows):
        return torch.tensor(rows, dtype=torch.complex128)

    if gate.name == "H":
        return matrix([[1, 1], [1, -1]]) / 2**0.5
    identity = matrix([[1, 0], [0, 1]])
    if gate.angle is None:
        return torch.block_diag(identity, matrix(PAULIS["RX" if gate.name == "CNOT" else "RZ"]))
    source, index, scale, offset = gate.angle
    value = torch.zeros(())
    if source != "constant":
        value = inputs[:, index] if source == "input" else weights.flatten()[index]
    half = (scale * value.double() + offset).reshape(-1, 1, 1) / 2
    return half.cos() * identity - 1j * half.sin() * matrix(PAULIS[gate.name])
