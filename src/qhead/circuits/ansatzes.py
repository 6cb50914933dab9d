"""The built-in encodings and ansatzes: one small function and one table line each."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Literal, NamedTuple

from qhead.circuits.description import Angle, Circuit, Gate

# Hands out the weights in order, which is the row-major order of the weight tensor.
Weights = Iterator[Angle]


def strongly_entangling(qubits: int, layer: int, weights: Weights) -> Iterator[Gate]:
    """PennyLane's template: Rot on each wire, then one CNOT ring whose reach grows by layer."""
    yield from _rotations(qubits, ("RZ", "RY", "RZ"), weights)
    if qubits > 1:
        reach = layer % (qubits - 1) + 1
        yield from _cnots((wire, (wire + reach) % qubits) for wire in range(qubits))


def hardware_efficient(qubits: int, layer: int, weights: Weights) -> Iterator[Gate]:
    yield from _rotations(qubits, ("RY", "RZ"), weights)
    yield from _cnots((wire, wire + 1) for wire in range(qubits - 1))


def hardware_efficient_ry(qubits: int, layer: int, weights: Weights) -> Iterator[Gate]:
    yield from _rotations(qubits, ("RY",), weights)
    yield from _cnots((wire, wire + 1) for wire in range(qubits - 1))


def dressed(qubits: int, layer: int, weights: Weights) -> Iterator[Gate]:
    """The layer of Mari et al. (2020): CNOTs on even pairs, on odd pairs, then RY."""
    for first in (0, 1):
        yield from _cnots((wire, wire + 1) for wire in range(first, qubits - 1, 2))
    yield from _rotations(qubits, ("RY",), weights)


def angle(qubits: int) -> Iterator[Gate]:
    return (Gate("RY", (wire,), Angle("input", wire)) for wire in range(qubits))


def hadamard_angle(qubits: int) -> Iterator[Gate]:
    yield from (Gate("H", (wire,)) for wire in range(qubits))
    yield from angle(qubits)


class Ansatz(NamedTuple):
    layer: Callable[[int, int, Weights], Iterable[Gate]]
    wire_shape: tuple[int, ...]  # of the weights that one wire has in one layer


class Encoding(NamedTuple):
    gates: Callable[[int], Iterable[Gate]]
    start: Literal["zeros", "amplitudes"] = "zeros"


ANSATZES = {
    "strongly_entangling": Ansatz(strongly_entangling, (3,)),
    "hardware_efficient": Ansatz(hardware_efficient, (2,)),
    "hardware_efficient_ry": Ansatz(hardware_efficient_ry, ()),
    "dressed": Ansatz(dressed, ()),
}

ENCODINGS = {
    "angle": Encoding(angle),
    "hadamard_angle": Encoding(hadamard_angle),
    "amplitude": Encoding(lambda qubits: (), start="amplitudes"),
}


def built_in_circuit(qubits: int, layers: int, ansatz: str, encoding: str) -> Circuit:
    weights = (Angle("weight", index) for index in count())
    gates = list(ENCODINGS[encoding].gates(qubits))
    for layer in range(layers):
        gates += ANSATZES[ansatz].layer(qubits, layer, weights)
    shape = (layers, qubits, *ANSATZES[ansatz].wire_shape)
    return Circuit(qubits, qubits, shape, tuple(gates), ENCODINGS[encoding].start)


def _rotations(
    qubits: int, axes: tuple[Literal["RY", "RZ"], ...], weights: Weights
) -> Iterator[Gate]:
    return (Gate(axis, (wire,), next(weights)) for wire in range(qubits) for axis in axes)


def _cnots(pairs: Iterable[tuple[int, int]]) -> Iterator[Gate]:
    return (Gate("CNOT", pair) for pair in pairs)
