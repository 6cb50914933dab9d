"""How a device reads observables: it turns each wire's axis onto Z, and looks at the bits."""

from collections.abc import Iterator
from math import pi

import numpy as np
from numpy.typing import NDArray

from qhead.circuits.description import Angle, Circuit, Gate, Term

VALUES_AT_ONCE = 2**22
ONTO_Z = {
    "X": Gate("RY", (), Angle("constant", offset=-pi / 2)),
    "Y": Gate("RX", (), Angle("constant", offset=pi / 2)),
}
MATRICES = {"X": np.array([[1, 1], [-1, 1]]) / 2**0.5, "Y": np.array([[1, -1j], [-1j, 1]]) / 2**0.5}


class Readout:
    """The terms that one basis serves, each with the output that it adds to."""

    def __init__(self, circuit: Circuit, axes: dict[int, str], terms: list[tuple[int, Term]]):
        self._turned = {wire: axis for wire, axis in axes.items() if axis != "Z"}
        self.gates = tuple(ONTO_Z[axis]._replace(wires=(w,)) for w, axis in self._turned.items())

        def masks(factors: str) -> NDArray[np.int64]:
            last = circuit.qubits - 1
            pairs = (zip(term.wires, term.factors, strict=True) for _, term in terms)
            return np.array([sum(1 << last - w for w, f in p if f in factors) for p in pairs], int)

        self._signs, self._projected, self._ones = masks("XYZ"), masks("01"), masks("1")
        self._coefficients = np.array([term.coefficient for _, term in terms])
        self._outputs = circuit.outputs
        self._served, self._starts = np.unique([output for output, _ in terms], return_index=True)

    def rotate(self, states: NDArray[np.complexfloating]) -> NDArray[np.complexfloating]:
        """Apply `gates` to `(rows, 2**qubits)` states."""
        rows, size = states.shape
        for wire, axis in self._turned.items():
            halves = states.reshape(rows << wire, 2, size >> wire + 1)
            states = (MATRICES[axis] @ halves).reshape(rows, size)
        return states

    def values(self, outcomes: NDArray[np.int64]) -> NDArray[np.float64]:
        """What each bit string, as a basis state's index, adds to each output."""
        bits = outcomes[:, None]
        signs = np.where(np.bitwise_count(bits & self._signs) % 2, -1.0, 1.0)
        terms = signs * (bits & self._projected == self._ones) * self._coefficients
        values = np.zeros((len(outcomes), self._outputs))
        values[:, self._served] = np.add.reduceat(terms, self._starts, axis=1)
        return values

    def in_pieces(self, outcomes: NDArray[np.int64]) -> Iterator[tuple[NDArray, NDArray]]:
        """Some of the outcomes at a time, with their values: `probs` has a term for each."""
        count = 1 + len(outcomes) * len(self._coefficients) // VALUES_AT_ONCE
        return ((piece, self.values(piece)) for piece in np.array_split(outcomes, count))


def readouts(circuit: Circuit) -> list[Readout]:
    bases = circuit.bases()
    served: list[list[tuple[int, Term]]] = [[] for _ in bases]
    for output, observable in enumerate(circuit.measured()):
        for term in observable:
            first = next(i for i, basis in enumerate(bases) if term.axes.items() <= basis.items())
            served[first].append((output, term))
    return [Readout(circuit, *pair) for pair in zip(bases, served, strict=True)]
