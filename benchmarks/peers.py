"""Each simulator set up for one circuit, as its own documentation advises.

A contender takes the circuit and its values, and returns the calls to be timed. `infer` gives the
outputs. `train` also gives the gradients, for inputs and weights, of a loss whose gradient with
respect to the outputs is `upstream`. Nothing is copied between libraries inside a timed call,
and `infer` is called with torch's gradients off.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from operator import add, mul
from typing import Any, NamedTuple

import jax
import numpy as np
import pennylane as qml
import qulacs
import torch

from qhead import CircuitLayer
from qhead.base.files import cache_folder
from qhead.circuits.angles import Unshared
from qhead.circuits.description import Angle, Circuit, Gate
from qhead.circuits.fast.simulator import Simulator

Call = Callable[[], Sequence[Any]]


class Calls(NamedTuple):
    infer: Call
    train: Call


class Unsupported(Exception):
    pass


def qhead(circuit: Circuit, inputs: Any, weights: Any, upstream: Any) -> Calls:
    layer = CircuitLayer.from_circuit(circuit)
    layer.load_state_dict({"weights": torch.tensor(weights)})
    return _under_torch(layer, inputs, layer.weights, upstream)


def qhead_stack(runs: int, circuit: Circuit, *values: Any) -> Calls:
    """Each run has its own copy of the values."""
    inputs, weights, upstream = (np.stack([value] * runs) for value in values)
    simulator, trained = Simulator(circuit), torch.tensor(weights, requires_grad=True)
    return _under_torch(lambda rows: simulator(rows, trained), inputs, trained, upstream)


def lightning(circuit: Circuit, *values: Any, device_vjp: bool) -> Calls:
    """Without `device_vjp` the adjoint method finds the whole Jacobian, as in the paper."""
    device = qml.device("lightning.qubit", wires=circuit.qubits, c_dtype=np.complex64)
    return _torch_node(circuit, device, *values, diff_method="adjoint", device_vjp=device_vjp)


def default_torch(circuit: Circuit, *values: Any) -> Calls:
    device = qml.device("default.qubit", wires=circuit.qubits)
    return _torch_node(circuit, device, *values, diff_method="backprop")


def default_jax(circuit: Circuit, *values: Any) -> Calls:
    # Compiling takes up to minutes for a circuit, and is no part of what is timed.
    jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "jax"))
    device = qml.device("default.qubit", wires=circuit.qubits)
    node = qml.QNode(partial(_queue, circuit), device, interface="jax", diff_method="backprop")

    def forward(inputs: Any, weights: Any) -> Any:
        return jax.numpy.stack(node(inputs, weights.ravel()), -1)

    @jax.jit
    def train(inputs: Any, weights: Any, upstream: Any) -> tuple:
        outputs, pull_back = jax.vjp(forward, inputs, weights)
        return outputs, *pull_back(upstream)

    infer, arrays = jax.jit(forward), jax.device_put(values)
    return Calls(
        lambda: [infer(*arrays[:2]).block_until_ready()],
        lambda: [result.block_until_ready() for result in train(*arrays)],
    )


class Qulacs:
    """One parametric circuit, whose angles are set for each row. Qulacs has only float64."""

    def __init__(self, circuit: Circuit, inputs: Any, weights: Any, upstream: Any) -> None:
        self.circuit, self.inputs, self.weights, self.upstream = circuit, inputs, weights, upstream
        self.native = qulacs.ParametricQuantumCircuit(circuit.qubits)
        self.state = qulacs.QuantumState(circuit.qubits)
        self.angles = [gate.angle for gate in circuit.gates if gate.angle]
        # Qulacs numbers qubits from the other end, and its rotations turn the other way.
        self.qubits = list(reversed(range(circuit.qubits)))
        for name, wires, angle in circuit.gates:
            add = getattr(self.native, f"add_{'parametric_' * bool(angle)}{name}_gate")
            add(*(self.qubits[wire] for wire in wires), *([-angle.offset] if angle else []))
        self.reading = {
            source: [(i, angle) for i, angle in enumerate(self.angles) if angle.source == source]
            for source in ("input", "weight")
        }

    def infer(self) -> list[np.ndarray]:
        self._set("weight", self.weights)
        return [np.array([self._expectations(row) for row in self.inputs])]

    def train(self) -> list[np.ndarray]:
        if self.circuit.start == "amplitudes":
            raise Unsupported("its backprop gives no gradient for a starting state")
        self._set("weight", self.weights)
        outputs, slopes = [], []
        for row, coefficients in zip(self.inputs, self.upstream.tolist(), strict=True):
            outputs.append(self._expectations(row))
            observable = qulacs.Observable(self.circuit.qubits)
            for qubit, coefficient in zip(self.qubits, coefficients, strict=True):
                observable.add_operator(coefficient, f"Z {qubit}")
            slopes.append(self.native.backprop(observable))
        by_angle = np.array(slopes).T
        by_input, by_weight = np.zeros(self.inputs.shape), np.zeros(self.weights.size)
        for position, angle in self.reading["input"]:
            by_input[:, angle.index] -= angle.scale * by_angle[position]
        totals = by_angle.sum(1).tolist()
        for position, angle in self.reading["weight"]:
            by_weight[angle.index] -= angle.scale * totals[position]
        return [np.array(outputs), by_input, by_weight.reshape(self.weights.shape)]

    def _set(self, source: str, values: np.ndarray) -> None:
        flat = values.ravel().tolist()
        for position, angle in self.reading[source]:
            self.native.set_parameter(position, -angle.scale * flat[angle.index] - angle.offset)

    def _expectations(self, row: np.ndarray) -> list[float]:
        self._set("input", row)
        if self.circuit.start == "amplitudes":
            self.state.load(
                np.pad(row / np.linalg.norm(row), (0, 2**self.circuit.qubits - len(row)))
            )
        else:
            self.state.set_zero_state()
        self.native.update_quantum_state(self.state)
        return [2 * self.state.get_zero_probability(qubit) - 1 for qubit in self.qubits]


def qulacs_calls(circuit: Circuit, inputs: Any, weights: Any, upstream: Any) -> Calls:
    """Qulacs has no formulas, so torch computes those and their chain rule."""
    if not circuit.formulas:
        plain = Qulacs(circuit, inputs, weights, upstream)
        return Calls(plain.infer, plain.train)
    unshared = Unshared(circuit)
    leaves = [torch.tensor(value, requires_grad=True) for value in (inputs, weights)]
    native = Qulacs(unshared.circuit, None, None, upstream)

    def call(method: Callable) -> list:
        angles = unshared(*leaves)
        native.inputs, native.weights = (angle.detach().numpy() for angle in angles)
        outputs, *slopes = method()
        by_angle = [torch.from_numpy(slope).float() for slope in slopes]
        return [outputs, *(torch.autograd.grad(angles, leaves, by_angle) if slopes else ())]

    return Calls(partial(call, native.infer), partial(call, native.train))


def _torch_node(
    circuit: Circuit, device: Any, inputs: Any, weights: Any, upstream: Any, **options: Any
) -> Calls:
    node = qml.QNode(partial(_queue, circuit), device, interface="torch", **options)
    trained = torch.tensor(weights, requires_grad=True)

    def forward(rows: torch.Tensor) -> torch.Tensor:
        # Detached for inference, so that the adjoint method takes no derivatives on the way.
        flat = trained.flatten() if torch.is_grad_enabled() else trained.detach().flatten()
        return torch.stack(node(rows, flat), -1).float()

    return _under_torch(forward, inputs, trained, upstream)


def _under_torch(forward: Callable, inputs: Any, weights: torch.Tensor, upstream: Any) -> Calls:
    plain, upstream = torch.tensor(inputs), torch.tensor(upstream)
    leaf = plain.clone().requires_grad_()

    def train() -> list[torch.Tensor]:
        outputs = forward(leaf)
        return [outputs.detach(), *torch.autograd.grad(outputs, (leaf, weights), upstream)]

    return Calls(lambda: [forward(plain)], train)


def _queue(circuit: Circuit, inputs: Any, weights: Any) -> list:
    """The circuit in PennyLane, broadcast over rows, with Rot and ZZ turns kept whole."""

    @cache
    def value(angle: Angle) -> Any:
        if angle.source == "formula":
            name, arguments = circuit.formulas[angle.index]
            read = {"add": add, "multiply": mul}[name](*map(value, arguments))
        else:
            read = inputs[:, angle.index] if angle.source == "input" else weights[angle.index]
        return read if (angle.scale, angle.offset) == (1, 0) else angle.scale * read + angle.offset

    wires = range(circuit.qubits)
    if circuit.start == "amplitudes":
        qml.AmplitudeEmbedding(inputs, wires, pad_with=0.0, normalize=True)
    waiting = list(circuit.gates)
    while waiting:
        first = waiting[0]
        count, operation = _next_operation(waiting[:3])
        operation(*(value(gate.angle) for gate in waiting[:count] if gate.angle), wires=first.wires)
        del waiting[:count]
    return [qml.expval(qml.Z(wire)) for wire in wires]


def _next_operation(gates: list[Gate]) -> tuple[int, Callable]:
    """How many of the gates it covers, and the operation."""
    wires, spelt = gates[0].wires, [gate[:2] for gate in gates]
    if spelt == [("RZ", wires), ("RY", wires), ("RZ", wires)]:
        return 3, qml.Rot
    if spelt == [("CNOT", wires), ("RZ", wires[1:]), ("CNOT", wires)]:
        return 3, qml.IsingZZ
    return 1, getattr(qml, gates[0].name)


class Contender(NamedTuple):
    set_up: Callable[..., Calls]
    # It simulates one row after another, so the time of a few rows gives that of the batch.
    row_by_row: bool = False


CONTENDERS = {
    "qhead": Contender(qhead),
    "lightning.qubit": Contender(partial(lightning, device_vjp=False), row_by_row=True),
    "lightning.qubit, device_vjp": Contender(partial(lightning, device_vjp=True), row_by_row=True),
    "default.qubit, torch": Contender(default_torch),
    "default.qubit, jax.jit": Contender(default_jax),
    "qulacs": Contender(qulacs_calls, row_by_row=True),
}
