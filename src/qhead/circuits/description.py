"""A circuit as a plain value, which every backend and the exporter read.

Conventions are PennyLane's: `RY(a) = exp(-i a Y / 2)`, and wire 0 is the most significant bit of
a basis state's index. A circuit returns <Z> of each wire.
"""

from dataclasses import dataclass, replace
from math import prod
from typing import Literal, NamedTuple

ROTATIONS = ("RX", "RY", "RZ")
ENTANGLERS = ("CNOT", "CZ")


class Angle(NamedTuple):
    """`scale * source[index] + offset`. Weights are indexed flat; a constant is its offset."""

    source: Literal["input", "weight", "constant"]
    index: int = 0  # type: ignore[assignment]
    scale: float = 1.0
    offset: float = 0.0


class Gate(NamedTuple):
    """A rotation or H on one wire, or an entangler on (control, target)."""

    name: Literal["RX", "RY", "RZ", "H", "CNOT", "CZ"]
    wires: tuple[int, ...]
    angle: Angle | None = None


@dataclass(frozen=True)
class Circuit:
    qubits: int
    inputs: int
    weight_shape: tuple[int, ...]
    gates: tuple[Gate, ...]
    # "amplitudes" starts from the inputs, padded with zeros and normalised, in place of |0...0>.
    # An all-zero row starts from |0...0>, and its input gradient is zero.
    start: Literal["zeros", "amplitudes"] = "zeros"

    @property
    def weight_count(self) -> int:
        return prod(self.weight_shape)

    def without_entanglers(self) -> "Circuit":
        return replace(self, gates=tuple(g for g in self.gates if g.name not in ENTANGLERS))
