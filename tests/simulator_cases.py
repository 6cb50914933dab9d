"""Random circuits, and a gate-by-gate reference that shares no code with the simulator."""

import random
from dataclasses import replace
from itertools import product

import torch

from qhead.circuits.description import FUNCTIONS, Angle, Circuit, Formula, Gate, Term

PAULIS = {"RX": [[0, 1], [1, 0]], "RY": [[0, -1j], [1j, 0]], "RZ": [[1, 0], [0, -1]]}
FACTORS = {name[1]: rows for name, rows in PAULIS.items()} | {
    "0": [[1, 0], [0, 0]],
    "1": [[0, 0], [0, 1]],
}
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


def with_random_observables(circuit, seed):
    """Sums of words, a constant and an empty sum among them, then the `probs` of some wires."""
    rng = random.Random(seed)

    def wires(least):
        return tuple(rng.sample(range(circuit.qubits), rng.randint(least, min(4, circuit.qubits))))

    def term():
        own, letters = wires(0), rng.choice(["Z", "XYZ", "XYZ", "XYZ01"])
        return Term(rng.uniform(-2, 2), "".join(rng.choices(letters, k=len(own))), own)

    sums = [tuple(term() for _ in range(terms)) for terms in (1, 0, 1, 2, 5)]
    return replace(circuit, observables=(*sums, *probabilities(wires(1))))


def probabilities(wires):
    return tuple((Term(1, "".join(bits), wires),) for bits in product("01", repeat=len(wires)))


def with_random_formulas(circuit, seed):
    """Half of the angles become formulas of the old angles and of earlier formulas."""
    rng, formulas = random.Random(seed), []
    angles = [gate.angle for gate in circuit.gates if gate.angle]

    def replaced(gate):
        if not gate.angle or rng.random() < 0.5:
            return gate
        name = rng.choice(["add", "multiply", "tanh", "cos"])
        arguments = gate.angle, rng.choice(angles)
        formulas.append(Formula(name, arguments[: 1 + (name in ("add", "multiply"))]))
        angles.append(Angle("formula", len(formulas) - 1, rng.uniform(-0.5, 0.5), 0.3))
        return gate._replace(angle=angles[-1])

    return replace(circuit, gates=tuple(map(replaced, circuit.gates)), formulas=tuple(formulas))


def random_values(circuit, batch, dtype=torch.float64):
    """Inputs, weights, and the gradient that a loss hands back."""
    generator = torch.Generator().manual_seed(batch)
    shapes = (batch, circuit.inputs), circuit.weight_shape, (batch, circuit.outputs)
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
        product = _matrix(gate, circuit, inputs, weights) @ moved.reshape(batch, 2 ** len(axes), -1)
        state = product.reshape(moved.shape).movedim(front, axes)
    return state.flatten(1)


def reference_expectations(circuit, inputs, weights):
    states = reference_states(circuit, inputs, weights)
    if circuit.observables:
        return torch.stack([_expectation(states, terms) for terms in circuit.observables], 1)
    bits = torch.arange(2**circuit.qubits)[:, None] >> torch.arange(circuit.qubits).flip(0) & 1
    return (states.real**2 + states.imag**2) @ (1 - 2 * bits).double()


def _expectation(states, terms):
    total = torch.zeros_like(states)
    for coefficient, factors, wires in terms:
        acted = states
        for factor, wire in zip(factors, wires, strict=True):
            matrix = torch.tensor(FACTORS[factor], dtype=states.dtype)
            acted = (matrix @ acted.unflatten(1, (2**wire, 2, -1))).flatten(1)
        total = total + coefficient * acted
    return (states.conj() * total).real.sum(1)


def _value(angle, circuit, inputs, weights):
    source, index, scale, offset = angle
    value = torch.zeros(())
    if source == "formula":
        name, arguments = circuit.formulas[index]
        function = getattr(torch, FUNCTIONS[name])
        value = function(*(_value(a, circuit, inputs, weights) for a in arguments))
    elif source != "constant":
        value = inputs[:, index] if source == "input" else weights.flatten()[index]
    return scale * value.double() + offset


def _matrix(gate, circuit, inputs, weights):
    def matrix(rows):
        return torch.tensor(rows, dtype=torch.complex128)

    if gate.name == "H":
        return matrix([[1, 1], [1, -1]]) / 2**0.5
    identity = matrix([[1, 0], [0, 1]])
    if gate.angle is None:
        return torch.block_diag(identity, matrix(PAULIS["RX" if gate.name == "CNOT" else "RZ"]))
    half = _value(gate.angle, circuit, inputs, weights).reshape(-1, 1, 1) / 2
    return half.cos() * identity - 1j * half.sin() * matrix(PAULIS[gate.name])
