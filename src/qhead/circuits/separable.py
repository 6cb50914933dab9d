"""The control that asks whether entanglement helps: the same circuit, with each qubit alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, cycle
from math import pi

import numpy as np
from numpy.typing import NDArray

from qhead.base.errors import QheadError
from qhead.circuits.description import ENTANGLERS, Angle, Circuit, Foreign, Gate

Step = Gate | Foreign
AXES = "XYZ"
HALF_TURN = Angle("constant", offset=pi)
# The narrow range suits functions such as arcsin and sqrt, which the wide one may leave undefined.
RANGES = ((0.1, 0.9), (0.1, 0.9), (-pi, pi), (-pi, pi))
NO_CONTROL = "This circuit has no separable control"


def separable(circuit: Circuit) -> Circuit:
    """The circuit without its entangling gates, and without the weights that then do nothing.

    Dropping its CNOTs would cancel a gate such as CRZ. Where that loses a weight or an input,
    the gates on that wire act as though their controls were on, so that CRZ becomes RZ.
    """
    _require_control(circuit)
    probe, steps = _Probe(circuit), circuit.operations()
    read = {pair for term in chain(*circuit.measured()) for pair in term.axes.items()}
    switched: set[int] = set()
    reaching = np.zeros(probe.size, dtype=bool)
    living = reaching.copy()
    for wire in {wire for wire, _ in read}:
        ending_here = [step for step in steps if step.wires[-1] == wire]
        off, on = (probe.moves(wire, _unentangled(ending_here, s)) for s in (set(), {wire}))
        if on.any(axis=0).sum() > off.any(axis=0).sum():
            switched.add(wire)
        moves = on if wire in switched else off
        reaching |= moves.any(axis=0)
        living |= moves[[(wire, axis) in read for axis in AXES]].any(axis=0)
    if circuit.inputs and not reaching[: circuit.inputs].any():
        raise QheadError(f"{NO_CONTROL}: only entangling gates carry the inputs to its outputs.")
    control = circuit.with_operations(_unentangled(steps, switched))
    kept = np.flatnonzero(living[circuit.inputs :]).tolist()
    # A layer that ends in RZ wastes that weight in the circuit too, so both models count it.
    if len({*kept, *_closing_phases(control)}) == circuit.weight_count:
        return control
    return _with_weights(control, kept)


def _require_control(circuit: Circuit) -> None:
    joint = [step for step in circuit.operations() if len(step.wires) > 1]
    prepares = any(step.name == "StatePrep" for step in joint)
    if prepares or (circuit.start == "amplitudes" and circuit.inputs > 2):
        raise QheadError(
            f"{NO_CONTROL}: amplitude encoding entangles the qubits before the first gate, "
            "and unentangled qubits cannot hold the same inputs."
        )
    if not joint:
        raise QheadError(f"{NO_CONTROL}: it has no entangling gate, so it is separable already.")


def _unentangled(steps: Sequence[Step], switched: set[int]) -> Iterator[Step]:
    for step in steps:
        if len(step.wires) == 1:
            yield step
        elif step.name in ENTANGLERS and step.wires[1] in switched:
            yield Gate("RX" if step.name == "CNOT" else "RZ", step.wires[1:], HALF_TURN)


def _closing_phases(circuit: Circuit) -> set[int]:
    """The weights whose only gate is an RZ that ends a wire."""
    last = {gate.wires: index for index, gate in enumerate(circuit.gates)}.values()
    closing = {index for index in last if circuit.gates[index].name == "RZ"}
    earlier = tuple(gate for index, gate in enumerate(circuit.gates) if index not in closing)
    return circuit.used("weight") - replace(circuit, gates=earlier).used("weight")


def _with_weights(circuit: Circuit, kept: list[int]) -> Circuit:
    """Number the `kept` weights afresh. The others may take any value, so they are fixed."""
    places = {old: new for new, old in enumerate(kept)}

    def moved(angle: Angle) -> Angle:
        if angle.source != "weight":
            return angle
        if angle.index in places:
            return angle._replace(index=places[angle.index])
        return Angle("constant", offset=angle.scale / 2 + angle.offset)

    return replace(
        circuit,
        weight_shape=(len(kept),),
        gates=tuple(g._replace(angle=moved(g.angle)) if g.angle else g for g in circuit.gates),
        formulas=tuple(
            f._replace(arguments=tuple(map(moved, f.arguments))) for f in circuit.formulas
        ),
        foreign=tuple(
            f._replace(parameters=tuple(map(moved, f.parameters))) for f in circuit.foreign
        ),
    )


class _Probe:
    """Finds what moves a lone qubit, by drawing each input and weight again at a few points."""

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self.size = circuit.inputs + circuit.weight_count
        low, high = np.transpose(RANGES)[..., None]
        self._draws = np.random.default_rng(0).uniform(low, high, (2, len(RANGES), self.size))

    def moves(self, wire: int, steps: Iterator[Step]) -> NDArray[np.bool_]:
        """`(3, inputs + weights)`: whether each changes the qubit's <X>, <Y> and <Z>."""
        circuit = self.circuit
        gates = [gate for step in steps for gate in _as_rotations(step)]
        if circuit.start == "amplitudes" and wire == circuit.qubits - 1:
            gates[:0] = [Gate("RY", (wire,), Angle("input", i)) for i in range(circuit.inputs)]
        alone = replace(circuit, gates=tuple(gates), foreign=(), start="zeros")
        sources = [(s, index) for s in ("input", "weight") for index in sorted(alone.used(s))]
        columns = [index + circuit.inputs * (source == "weight") for source, index in sources]
        # Along the last axis, each source in turn is drawn again, and finally none is.
        turns = np.arange(len(sources) + 1)
        first, second = self._draws[..., None]
        values = {
            source: np.where(turns == turn, second[:, column], first[:, column])
            for turn, (source, column) in enumerate(zip(sources, columns, strict=True))
        }

        def value(angle: Angle) -> NDArray[np.float64]:
            return angle.scale * values.get(angle[:2], np.float64(0)) + angle.offset

        x, y, z = np.multiply.outer([0, 0, 1], np.ones((len(RANGES), len(turns))))
        with np.errstate(all="ignore"):
            for index in sorted(alone.used("formula")):
                function, arguments = circuit.formulas[index]
                values["formula", index] = getattr(np, function)(*map(value, arguments))
            for name, _, angle in gates:
                if angle is None:
                    x, y, z = z, -y, x
                elif name == "RX":
                    y, z = _turned(y, z, value(angle))
                elif name == "RY":
                    z, x = _turned(z, x, value(angle))
                else:
                    x, y = _turned(x, y, value(angle))
        bloch = np.stack([x, y, z])
        moves = np.zeros((3, self.size), dtype=bool)
        moves[:, columns] = (np.abs(bloch[..., :-1] - bloch[..., -1:]) > 1e-10).any(axis=1)
        return moves


def _as_rotations(step: Step) -> list[Gate]:
    """A foreign operation that varies is taken to turn its qubit by each of its numbers."""
    if isinstance(step, Gate):
        return [step]
    angles = step.parameters if step.varies else ()
    turns = zip(cycle((Gate("RY", step.wires), Gate("RX", step.wires))), angles, strict=False)
    return [gate._replace(angle=angle) for gate, angle in turns]


def _turned(a: NDArray, b: NDArray, angle: NDArray) -> tuple[NDArray, NDArray]:
    cos, sin = np.cos(angle), np.sin(angle)
    return cos * a - sin * b, sin * a + cos * b
