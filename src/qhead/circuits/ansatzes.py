"""The built-in encodings and ansatzes: one small function and one table line each."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import combinations, count
from math import pi
from typing import Literal, NamedTuple

from qhead.circuits.description import Angle, Circuit, Formula, Gate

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


def iqp(qubits: int) -> Iterator[Gate]:
    """PennyLane's IQPEmbedding: H and RZ(x) on each wire, then a ZZ turn by x y on each pair."""
    return _phases(qubits, scale=1.0)


def zz(qubits: int) -> Iterator[Gate]:
    """Qiskit's ZZ feature map: as `iqp`, but by 2 x and 2 (pi - x) (pi - y)."""
    return _phases(qubits, scale=2.0)


class Ansatz(NamedTuple):
    layer: Callable[[int, int, Weights], Iterable[Gate]]
    wire_shape: tuple[int, ...]  # of the weights that one wire has in one layer


class Encoding(NamedTuple):
    gates: Callable[[int], Iterable[Gate]]
    start: Literal["zeros", "amplitudes"] = "zeros"
    # For gates that read the product of each pair of inputs: the scale and offset of a factor.
    factor: tuple[float, float] | None = None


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
    "iqp": Encoding(iqp, factor=(1.0, 0.0)),
    "zz": Encoding(zz, factor=(-1.0, pi)),
}


def encoding_circuit(
    qubits: int, encoding: str, repeats: int = 1, inputs: int | None = None
) -> Circuit:
    """An encoding alone. It takes an input a wire, or as many `inputs` as fit in its amplitudes."""
    gates, start, factor = ENCODINGS[encoding]
    width = min(inputs, 2**qubits) if inputs and start == "amplitudes" else qubits
    factors = [Angle("input", index, *factor) for index in range(qubits)] if factor else []
    formulas = tuple(Formula("multiply", pair) for pair in combinations(factors, 2))
    return Circuit(qubits, width, (0,), tuple(gates(qubits)) * repeats, start, formulas)


def built_in_circuit(
    qubits: int,
    layers: int,
    ansatz: str,
    encoding: str,
    repeats: int = 1,
    inputs: int | None = None,
) -> Circuit:
    circuit = encoding_circuit(qubits, encoding, repeats, inputs)
    weights = (Angle("weight", index) for index in count())
    gates = list(circuit.gates)
    for layer in range(layers):
        gates += ANSATZES[ansatz].layer(qubits, layer, weights)
    shape = (layers, qubits, *ANSATZES[ansatz].wire_shape)
    return replace(circuit, weight_shape=shape, gates=tuple(gates))


def _phases(qubits: int, scale: float) -> Iterator[Gate]:
    for wire in range(qubits):
        yield from (Gate("H", (wire,)), Gate("RZ", (wire,), Angle("input", wire, scale)))
    for index, pair in enumerate(combinations(range(qubits), 2)):
        turn = Gate("RZ", pair[1:], Angle("formula", index, scale))
        yield from (Gate("CNOT", pair), turn, Gate("CNOT", pair))


def _rotations(
    qubits: int, axes: tuple[Literal["RY", "RZ"], ...], weights: Weights
) -> Iterator[Gate]:
    return (Gate(axis, (wire,), next(weights)) for wire in range(qubits) for axis in axes)


def _cnots(pairs: Iterable[tuple[int, int]]) -> Iterator[Gate]:
    return (Gate("CNOT", pair) for pair in pairs)
