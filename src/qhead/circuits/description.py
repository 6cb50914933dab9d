"""A circuit as a plain value, which every backend and the exporter read.

Conventions are PennyLane's: `RY(a) = exp(-i a Y / 2)`, and wire 0 is the most significant bit of
a basis state's index.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain
from math import prod
from typing import Literal, NamedTuple

ENTANGLERS = ("CNOT", "CZ")

# What a formula may compute: NumPy's name for each function, and torch's.
FUNCTIONS = {
    **{name: name for name in ("add", "multiply", "divide", "remainder", "minimum", "maximum")},
    **{name: name for name in ("sin", "cos", "tan", "arcsin", "arccos", "arctan", "arctan2")},
    **{name: name for name in ("exp", "log", "log1p", "sqrt", "tanh", "absolute", "sign")},
    "power": "pow",
}


class Angle(NamedTuple):
    """`scale * source[index] + offset`. Weights are indexed flat; a constant is its offset."""

    source: Literal["input", "weight", "formula", "constant"]
    index: int = 0  # type: ignore[assignment]
    scale: float = 1.0
    offset: float = 0.0


class Gate(NamedTuple):
    """A rotation or H on one wire, or an entangler on (control, target)."""

    name: Literal["RX", "RY", "RZ", "H", "CNOT", "CZ"]
    wires: tuple[int, ...]
    angle: Angle | None = None


class Formula(NamedTuple):
    """One step towards an angle such as `weight * arcsin(input)`. It may use earlier steps."""

    function: str  # a key of FUNCTIONS
    arguments: tuple[Angle, ...]


class Foreign(NamedTuple):
    """A PennyLane operation that our gates cannot spell, such as a noise channel."""

    name: str
    wires: tuple[int, ...]
    before: int  # the index of the gate that follows it
    parameters: tuple[Angle, ...]  # flat
    shape: tuple[int, ...]  # of the parameters, stacked
    is_noise: bool

    @property
    def varies(self) -> bool:
        return any(angle.source != "constant" for angle in self.parameters)


class Term(NamedTuple):
    """A coefficient times a factor on each of some wires. With no wires, it is a constant."""

    coefficient: float
    factors: str  # for each wire X, Y or Z, or 0 or 1 for the projector on that state
    wires: tuple[int, ...]

    @property
    def axes(self) -> dict[int, str]:
        return {w: f if f in "XY" else "Z" for w, f in zip(self.wires, self.factors, strict=True)}


Observable = tuple[Term, ...]  # their sum


def z_of_each(qubits: int) -> tuple[Observable, ...]:
    return tuple((Term(1.0, "Z", (wire,)),) for wire in range(qubits))


@dataclass(frozen=True)
class Circuit:
    qubits: int
    inputs: int
    weight_shape: tuple[int, ...]  # (0,) for no weights; several arrays lie end to end, flat
    gates: tuple[Gate, ...]
    # "amplitudes" starts from the inputs, padded with zeros and normalised, in place of |0...0>.
    # An all-zero row starts from |0...0>, and its input gradient is zero.
    # "state" is for the CPU's simulator alone: the inputs are a state, as pairs of reals.
    start: Literal["zeros", "amplitudes", "state"] = "zeros"
    formulas: tuple[Formula, ...] = ()
    foreign: tuple[Foreign, ...] = ()
    # Each output is the expectation of one of these. With none, it is <Z> of each wire.
    observables: tuple[Observable, ...] = ()

    @property
    def outputs(self) -> int:
        return len(self.observables) or self.qubits

    @property
    def weight_count(self) -> int:
        return prod(self.weight_shape)

    def measured(self) -> tuple[Observable, ...]:
        """The observable of each output, with the default spelt out."""
        return self.observables or z_of_each(self.qubits)

    def measuring(self, observables: tuple[Observable, ...]) -> "Circuit":
        """With these outputs. The default has one spelling, so that equal circuits are equal."""
        return replace(
            self, observables=() if observables == z_of_each(self.qubits) else observables
        )

    def bases(self) -> list[dict[int, str]]:
        """The axes along which a device reads the wires, for each run that the outputs need."""
        bases: list[dict[int, str]] = []
        for term in chain(*self.measured()):
            axes = term.axes.items()
            fitting = (b for b in bases if all(b.get(wire, axis) == axis for wire, axis in axes))
            if (basis := next(fitting, None)) is None:
                bases.append(basis := {})
            basis.update(axes)
        return bases

    def operations(self) -> list[Gate | Foreign]:
        """Gates and foreign operations together, in the order that they act."""
        merged: list[Gate | Foreign] = list(self.gates)
        for operation in reversed(self.foreign):
            merged.insert(operation.before, operation)
        return merged

    def uses(self, source: str) -> Callable[[Angle], bool]:
        """A test of whether an angle depends on any "input", or on any "weight"."""
        formulas: list[bool] = []

        def test(angle: Angle) -> bool:
            return formulas[angle.index] if angle.source == "formula" else angle.source == source

        for formula in self.formulas:
            formulas.append(any(map(test, formula.arguments)))
        return test

    def runs_per_row(self, trained: bool = True) -> int:
        """The circuits that a device runs for one row's outputs and parameter-shift gradients.

        In each basis, that is one, and two more for each amplitude and each gate whose angle needs
        a gradient. With `trained` false, the weights need none.
        """
        angles = [gate.angle for gate in self.gates if gate.angle]
        uses_inputs = self.uses("input")
        shifted = sum(a.source != "constant" if trained else uses_inputs(a) for a in angles)
        amplitudes = self.inputs if self.start == "amplitudes" else 0
        return len(self.bases()) * (1 + 2 * (shifted + amplitudes))

    def with_operations(self, operations: Iterable[Gate | Foreign]) -> "Circuit":
        """The inverse of `operations`."""
        gates: list[Gate] = []
        foreign: list[Foreign] = []
        for step in operations:
            if isinstance(step, Gate):
                gates.append(step)
            else:
                foreign.append(step._replace(before=len(gates)))
        return replace(self, gates=tuple(gates), foreign=tuple(foreign))

    def used(self, source: str) -> set[int]:
        """The inputs, weights or formulas that reach an operation."""
        angles = {gate.angle for gate in self.gates if gate.angle}
        angles.update(*(operation.parameters for operation in self.foreign))
        needed = {angle[:2] for angle in angles}
        for index in reversed(range(len(self.formulas))):
            if ("formula", index) in needed:
                needed.update(angle[:2] for angle in self.formulas[index].arguments)
        if self.start == "amplitudes":
            needed.update(("input", index) for index in range(self.inputs))
        return {index for kind, index in needed if kind == source}
