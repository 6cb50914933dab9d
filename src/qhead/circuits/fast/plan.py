"""From a list of gates to a few stages, each of which is one cheap operation on the state.

A CNOT only renames basis states, so it is never run: the plan tracks where each wire's bit has
gone. Every other gate is made of RY and RZ, which under that renaming become `Rotation`s. Those
that commute share a stage.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import pi
from typing import NamedTuple

from qhead.base.errors import QheadError
from qhead.circuits.description import Angle, Circuit, Gate
from qhead.circuits.fast.bits import parity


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


@dataclass(frozen=True)
class Plan:
    angles: list[Angle]
    # One-qubit rotations that run before their qubit joins the starting product state.
    preparation: list[Rotation]
    stages: list[Stage]
    # RZs after the last sweep. They change the state, but nothing that is measured.
    closing: Stage
    wires: list[Wire]

    @property
    def planes(self) -> int:
        """Real numbers in an amplitude: without an RZ it has no imaginary part."""
        rotations = (r for stage in (self.preparation, *self.stages, self.closing) for r in stage)
        return 1 if all(rotation.flip for rotation in rotations) else 2


def make_plan(circuit: Circuit, preparable: int = 0) -> Plan:
    """Schedule `circuit`. Qubits whose bits are in `preparable` may be prepared on their own."""
    _check(circuit)
    wires = [Wire(1 << bit, 1 << bit) for bit in reversed(range(circuit.qubits))]
    angles: list[Angle] = []
    preparation: list[Rotation] = []
    stages: list[Stage] = []
    for gate in circuit.gates:
        for wire, mixes, angle in _lower(gate, wires):
            rotation = Rotation(wire.mask, wire.flip if mixes else 0, len(angles))
            sign = -1 if wire.inverted else 1
            angles.append(angle._replace(scale=sign * angle.scale, offset=sign * angle.offset))
            earliest = _earliest(rotation, stages)
            qubits = rotation.mask | rotation.flip
            if earliest == 0 and qubits.bit_count() == 1 and qubits & preparable:
                preparation.append(rotation)
            elif stage := next((s for s in stages[earliest:] if is_sweep(s) == mixes), None):
                stage.append(rotation)
            else:
                stages.append([rotation])
    closing = stages.pop() if stages and not is_sweep(stages[-1]) else []
    return Plan(angles, preparation, stages, closing, wires)


def _check(circuit: Circuit) -> None:
    """Refuse what the kernels would skip, or would read or write out of bounds."""
    if circuit.formulas or circuit.foreign:
        raise QheadError("This circuit has formulas or foreign operations: run it in CircuitLayer.")
    if circuit.start == "amplitudes" and not 0 < circuit.inputs <= 2**circuit.qubits:
        raise QheadError(f"{circuit.qubits} qubits cannot start from {circuit.inputs} amplitudes.")
    sizes = {"input": circuit.inputs, "weight": circuit.weight_count}
    for gate in circuit.gates:
        source, index, _, _ = gate.angle or Angle("constant")
        has_angle = source == "constant" or 0 <= index < sizes.get(source, 0)
        wires = set(gate.wires).intersection(range(circuit.qubits))
        if not has_angle or len(wires) != len(gate.wires):
            raise QheadError(f"{gate} repeats a wire, or names a wire or angle that is not there.")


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
