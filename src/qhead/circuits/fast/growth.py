"""Runs the stages that it can before the last qubits have joined the state.

A ladder of CNOTs spreads a wire's influence one way, so many of the first layers' rotations touch
only the first few qubits. Each qubit that can wait halves their cost.
"""

from collections.abc import Sequence
from typing import NamedTuple

from qhead.circuits.fast.bits import echelon, parity
from qhead.circuits.fast.parts import Part
from qhead.circuits.fast.plan import Plan, Rotation, Stage, is_sweep, make_plan

STEP = 2  # qubits that join between one level and the next
NARROWEST = 5  # in a state of fewer qubits, starting a pass costs more than its arithmetic
FEWEST = 3  # RYs of a sweep that are worth moving: they save a whole pass


class Level(NamedTuple):
    """Stages that run while the state has only the low `qubits` bits."""

    qubits: int
    stages: list[Stage]


def growing_plan(part: Part, lowest: Sequence[int] = ()) -> Plan:
    """The wires join from whichever end leaves less to do, after the `lowest`."""
    if part.circuit.start != "zeros":
        return make_plan(part, prepare=False)
    others = [wire for wire in range(part.circuit.qubits) if wire not in lowest]
    plans = (make_plan(part, prepare=True, order=[*lowest, *o]) for o in (others, others[::-1]))
    return min(plans, key=lambda plan: sum(sum(map(len, s)) << n for n, s in levels(plan)))


def levels(plan: Plan) -> list[Level]:
    """The plan's stages, from the narrowest state to the whole."""
    found = [Level(plan.circuit.qubits, plan.stages)]
    while plan.circuit.start == "zeros" and (qubits := found[0].qubits - STEP) >= NARROWEST:
        early, late = _divide(found[0].stages, qubits)
        if not early:
            break
        found[:1] = Level(qubits, early), found[0]._replace(stages=late)
    return found


def _divide(stages: list[Stage], qubits: int) -> tuple[list[Stage], list[Stage]]:
    """What can run on the low `qubits` bits, and what is left for afterwards."""
    early: list[Stage] = []
    late: list[Stage] = []
    masks: list[int] = []  # bases of those of the rotations that are left so far
    flips: list[int] = []
    divided = 0  # stages, up to the last sweep that is worth it

    def can_move(rotation: Rotation) -> bool:
        return not (
            (rotation.mask | rotation.flip) >> qubits
            or any(parity(rotation.mask & flip) for flip in flips)
            or any(parity(rotation.flip & mask) for mask in masks)
        )

    for stage in stages:
        moved = list(filter(can_move, stage))
        if is_sweep(stage) and len(moved) < FEWEST:
            break
        left = [rotation for rotation in stage if rotation not in moved]
        early.append(moved)
        late.append(left)
        divided = len(early) if is_sweep(stage) else divided
        masks = echelon([*masks, *(rotation.mask for rotation in left)])
        flips = echelon([*flips, *(rotation.flip for rotation in left)])
    return list(filter(None, early[:divided])), [*filter(None, late[:divided]), *stages[divided:]]
