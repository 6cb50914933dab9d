"""From a list of gates to a few stages, each of which is one cheap operation on the state.

A CNOT only renames basis states, so it is never run: the plan tracks where each wire's bit has
gone. Every other gate is made of RY and RZ, which under that renaming become `Rotation`s. Those
that commute share a stage.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import pi
from operator import xor
from typing import NamedTuple

from qhead.base.errors import QheadError
from qhead.circuits.description import Angle, Circuit, Formula, Gate
from qhead.circuits.fast.bits import parity
from qhead.circuits.fast.parts import Part, Word


class Rotation(NamedTuple):
    """An RY or RZ on a wire whose value at stored index i is the parity of `i & mask`.

    RY mixes index i with `i ^ flip`. RZ mixes nothing, so its `flip` is 0.
    """

    mask: int
    flip: int
    angle: int  # a position in Plan.angles

    def meets(self, other: "Rotation") -> bool:
        """Whether either changes the other's wire. If not, the two commute."""
        return bool(parity(self.mask & other.flip) or parity(other.mask & self.flip))


# Either a sweep, of RYs on different wires, or a diagonal, of any RZs.
Stage = list[Rotation]


def is_sweep(stage: Stage) -> bool:
    return stage[0].flip != 0


class Wire(NamedTuple):
    """Where a wire is stored: a `Rotation`'s mask and flip, and whether its bit is inverted."""

    mask: int
    flip: int
    inverted: bool = False


class Reading(NamedTuple):
    """A word's expectation: `sign` times a sum over its Readout's indices i, moved by `origin`.

    Each adds the overlap at i, negated where `i & mask` has odd parity.
    """

    word: int  # a position in Part.words
    sign: int
    mask: int
    origin: int


class Readout(NamedTuple):
    """What words that are read together have in common.

    The overlap at index i is the real or imaginary part of conj(state[i ^ flip]) * state[i].
    """

    flip: int
    imaginary: bool
    projected: tuple[int, ...]  # masks: only indices with even parity under them all are summed


@dataclass(frozen=True)
class Plan:
    circuit: Circuit  # with the formulas that the angles need
    angles: list[Angle]
    # One-qubit rotations that run before their qubit joins the starting product state.
    preparation: list[Rotation]
    stages: list[Stage]
    wires: list[Wire]
    readouts: dict[Readout, list[Reading]]

    @property
    def planes(self) -> int:
        """Real numbers in an amplitude: without an RZ it has no imaginary part."""
        rotations = (r for stage in (self.preparation, *self.stages) for r in stage)
        return 1 if self.circuit.start != "state" and all(r.flip for r in rotations) else 2

    @property
    def origin(self) -> int:
        """Where |0...0> is stored at the end."""
        return reduce(xor, (wire.flip for wire in self.wires if wire.inverted), 0)


def make_plan(part: Part, *, prepare: bool, order: Sequence[int] = ()) -> Plan:
    """Schedule a part. With `prepare`, qubits that start from |0> are rotated on their own.

    `order` is the wire that starts in each bit of the index. By default the last is lowest.
    """
    circuit = part.circuit
    order = order or range(circuit.qubits)[::-1]
    wires = [Wire(1 << bit, 1 << bit) for bit in map(order.index, range(circuit.qubits))]
    formulas = list(circuit.formulas)
    angles: list[Angle] = []
    preparation: list[Rotation] = []
    stages: list[Stage] = []
    for gate in circuit.gates:
        for wire, mixes, angle in _lower(gate, wires):
            rotation = Rotation(wire.mask, wire.flip if mixes else 0, len(angles))
            if wire.inverted:
                angle = angle._replace(scale=-angle.scale, offset=-angle.offset)
            earliest = _earliest(rotation, stages)
            blocking = stages[earliest - 1] if earliest else []
            if twin := next((r for r in blocking if r[:2] == rotation[:2]), None):
                # Two RYs in a row are one RY by the sum of their angles.
                formulas.append(Formula("add", (angles[twin.angle], angle)))
                angles[twin.angle] = Angle("formula", len(formulas) - 1)
                continue
            angles.append(angle)
            is_alone = earliest == 0 and (rotation.mask | rotation.flip).bit_count() == 1
            if is_alone and prepare and circuit.start == "zeros":
                preparation.append(rotation)
            elif stage := next((s for s in stages[earliest:] if is_sweep(s) == mixes), None):
                stage.append(rotation)
            else:
                stages.append([rotation])
    readouts = _readouts(part.words, wires)
    sees_phases = not readouts or any(readout.flip for readout in readouts)
    if stages and not is_sweep(stages[-1]) and not sees_phases:
        stages.pop()
    circuit = replace(circuit, formulas=tuple(formulas))
    return Plan(circuit, angles, preparation, stages, wires, readouts)


def _readouts(words: Sequence[Word], wires: list[Wire]) -> dict[Readout, list[Reading]]:
    readouts = defaultdict(list)
    for number, word in enumerate(words):
        # Y is iXZ, and the real part of i times an overlap is minus its imaginary part.
        ys = word.factors.count("Y")
        sign, flip, mask, origin, projected = (-1) ** ((ys + 1) // 2), 0, 0, 0, []
        for factor, position in zip(*word, strict=True):
            wire = wires[position]
            if factor in "XY":
                flip ^= wire.flip
            if factor in "YZ":
                mask, sign = mask ^ wire.mask, -sign if wire.inverted else sign
            if factor in "01":
                projected.append(wire.mask)
                origin ^= wire.flip * (int(factor) ^ wire.inverted)
        readout = Readout(flip, ys % 2 == 1, tuple(sorted(projected)))
        readouts[readout].append(Reading(number, sign, mask, origin))
    return dict(readouts)


def _earliest(rotation: Rotation, stages: list[Stage]) -> int:
    """The position after the last stage that `rotation` cannot move ahead of."""
    for position in range(len(stages), 0, -1):
        if any(map(rotation.meets, stages[position - 1])):
            return position
    return 0


def _lower(gate: Gate, wires: list[Wire]) -> Iterator[tuple[Wire, bool, Angle]]:
    """Yield a gate as (wire, RY rather than RZ, angle), and apply its renaming to `wires`."""
    quarter, quarter_back = Angle("constant", offset=pi / 2), Angle("constant", offset=-pi / 2)
    first, last = wires[gate.wires[0]], wires[gate.wires[-1]]
    both = Wire(first.mask ^ last.mask, last.flip, first.inverted ^ last.inverted)
    match gate:
        case Gate("RY" | "RZ", _, Angle() as angle):
            yield first, gate.name == "RY", angle
        case Gate("RX", _, Angle() as angle):
            yield from ((first, False, quarter), (first, True, angle), (first, False, quarter_back))
        case Gate("H", (wire,)):  # RY(pi / 2), then X
            yield first, True, quarter
            wires[wire] = first._replace(inverted=not first.inverted)
        case Gate("CZ", (control, target)):
            yield from ((first, False, quarter), (last, False, quarter))
            yield both, False, quarter_back
        case Gate("CNOT", (control, target)):
            wires[control], wires[target] = first._replace(flip=first.flip ^ last.flip), both
        case _:
            raise QheadError(f"{gate} is not a rotation with an angle, H, CNOT or CZ.")
