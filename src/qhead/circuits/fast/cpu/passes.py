"""A plan as the passes that the kernels make over the state."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import xor
from typing import Any

from qhead.circuits.fast.bits import combine, even_subspace, parities, parity, span, units
from qhead.circuits.fast.cpu.layout import LANE_BITS, RADIX_BITS, Kind, Operand, Term, Uses
from qhead.circuits.fast.cpu.tables import Table, in_pairs, tabulate
from qhead.circuits.fast.growth import levels
from qhead.circuits.fast.plan import Plan, Reading, Readout, Rotation, Stage, is_sweep

SMALL_TABLE_BITS = 6


@dataclass
class Pass:
    kind: Kind
    bits: int  # of the index of a vector, in the state as it then is
    rotations: Sequence[Term] = ()
    table: Table = field(default_factory=Table)
    # The mask and flip of each wire whose vectors it mixes. It visits where they are all 0.
    edges: Sequence[tuple[int, int]] = ()
    # For a pass with a walk of its own: a basis of (vector, lanes) moves.
    route: Sequence[tuple[int, int]] | None = None
    flip: int = 0
    lane_flip: int = 0
    imaginary: bool = False
    kept_lanes: int = 0  # by a projection, as bits

    @property
    def terms(self) -> list[Term]:
        return [*self.table.terms, *self.rotations]


class Passes(list[Pass]):
    def __init__(self, plan: Plan, angles: list[Operand], first_reading: int, wide: bool) -> None:
        self._plan, self._angles, self._first_reading = plan, angles, first_reading
        self._lane_bits = LANE_BITS if wide else 0
        self._bits = 0
        # Lane bit j of vector v is stored inverted where `v & skew[j]` has odd parity.
        self._skew = [0] * self._lane_bits
        self._add_start()
        for qubits, stages in levels(plan):
            self._join(qubits - self._lane_bits, next(filter(is_sweep, stages), []))
            self._add_stages(stages)
        for readout, readings in plan.readouts.items():
            self._add_readout(readout, readings)
        if not plan.readouts:
            self._add_export()
        elif self[-1].kind != Kind.READOUT:  # backward, the last pass starts the adjoint state
            self._add(Kind.READOUT)

    def _add(self, kind: Kind, rotations: Sequence[Term] = (), **details: Any) -> None:
        self.append(Pass(kind, self._bits, rotations, **details))

    def _add_start(self) -> None:
        if (start := self._plan.circuit.start) != "zeros":
            self._bits = max(0, self._plan.circuit.qubits - self._lane_bits)
            self._add(Kind[start.upper()], route=[(unit, 0) for unit in units(self._bits)])
            return
        self._add(Kind.GROUND)
        # The qubits in the lanes are prepared while the state is still one vector.
        self._add_stages([[r] for r in self._plan.preparation if not r.mask >> self._lane_bits])

    def _join(self, bits: int, sweep: Stage) -> None:
        """Grow the index to `bits`. New qubits join straight into the skew that `sweep` needs."""
        new, aligned = -1 << self._bits, self._aligned(sweep, bits)
        self._skew = [old | wanted & new for old, wanted in zip(self._skew, aligned, strict=True)]
        for unit in units(bits)[self._bits :]:
            index = unit << self._lane_bits
            own = [self._term(r) for r in self._plan.preparation if r.mask == index]
            self._add(Kind.QUBIT, own, flip=unit, lane_flip=self._stored(index)[1])
            self._bits += 1

    def _add_stages(self, stages: list[Stage]) -> None:
        diagonal: Stage = []
        for stage in stages:
            if is_sweep(stage):
                self._add_sweep(diagonal, stage)
            diagonal = [] if is_sweep(stage) else diagonal + stage
        self._add_phases(diagonal, [])

    def _add_sweep(self, diagonal: Stage, sweep: Stage) -> None:
        """A pass costs its loads and stores, so leftover RYs ride with the RZs before them."""
        before, self._skew = self._skew, self._aligned(sweep, self._bits)
        if self._skew != before:
            self._add(Kind.REALIGN, table=Table(list(map(xor, before, self._skew))))
        terms = {rotation: self._term(rotation) for rotation in sweep}
        whole = sorted((t for t in terms.values() if not t.lane_flip), key=lambda term: term.flip)
        riders = [whole.pop() for _ in range(len(whole) % RADIX_BITS if diagonal else 0)]
        self._add_phases(diagonal, riders)
        passes = -(-len(whole) // RADIX_BITS)
        for first in range(passes):
            # Neighbouring wires would put all 8 vectors in one set of the cache.
            group = whole[first::passes]
            self._add(Kind.SWEEP, group, edges=_edges(group))
        crossing = [rotation for rotation, term in terms.items() if term.lane_flip]
        if sum(terms[rotation].flip > 0 for rotation in crossing) > 1:
            return self._add_sweep([], crossing)  # under another skew
        for term in map(terms.__getitem__, crossing):
            edges = [(term.flip & -term.flip, term.flip)] if term.flip else []
            self._add(Kind.LANE_SWEEP, [term], edges=edges)

    def _add_phases(self, diagonal: Stage, riders: list[Term]) -> None:
        tables = tabulate(map(self._term, diagonal))
        tables = in_pairs(tables) if self._lane_bits else tables
        for table in tables:
            by_row = self._lane_bits or any(term.uses & Uses.INPUTS for term in table.terms)
            group = riders if table is tables[-1] else []
            group = [term._replace(entry_flip=parities(term.flip, table.basis)) for term in group]
            kind = Kind.ROW_PHASES if by_row else Kind.SHARED_PHASES
            self._add(kind, group, table=table, edges=_edges(group))

    def _aligned(self, sweep: Stage, bits: int) -> list[int]:
        """A skew under which at most three of a sweep's flips cross lanes."""
        skew, free = self._skew, units(bits)
        for rotation in sweep if skew else []:
            flip, lanes = divmod(rotation.flip, 1 << self._lane_bits)
            lanes ^= parities(flip, skew)
            # A change of skew that this flip feels, and the earlier ones do not.
            if change := next((mask for mask in free if parity(mask & flip)), 0):
                skew = [mask ^ change * (lanes >> j & 1) for j, mask in enumerate(skew)]
                free = even_subspace([flip], free)
        return skew

    def _add_readout(self, readout: Readout, readings: list[Reading]) -> None:
        terms = [
            Term(self._first_reading + word, sign, 0, Uses.STATE, *self._place(mask, origin))
            for word, sign, mask, origin in readings
        ]
        flip, lane_flip = self._stored(readout.flip)
        add = partial(self._add, flip=flip, lane_flip=lane_flip, imaginary=readout.imaginary)
        if not readout.projected:
            # Two small tables cost less to fill than one as large as the state, if they will do.
            small = tabulate(terms, SMALL_TABLE_BITS)
            for table in in_pairs(small if len(small) <= 2 else tabulate(terms)):
                add(Kind.READOUT, table=table)
            return
        kept = even_subspace(readout.projected, units(self._plan.circuit.qubits))
        moves = list(map(self._stored, kept))
        lanes = sum(1 << lane for lane in span(lanes for vector, lanes in moves if not vector))
        route = [move for move in moves if move[0]]
        add(Kind.PROJECTION, terms, route=route, kept_lanes=lanes)

    def _add_export(self) -> None:
        route = [self._stored(wire.flip) for wire in reversed(self._plan.wires)]
        flip, lane_flip = self._stored(self._plan.origin)
        self._add(Kind.EXPORT, route=route, flip=flip, lane_flip=lane_flip)

    def _term(self, rotation: Rotation) -> Term:
        return Term(*self._angles[rotation.angle], *self._place(rotation.mask, rotation.flip))

    def _place(self, mask: int, flip: int) -> tuple[int, int, int, int]:
        mask, lanes = divmod(mask, 1 << self._lane_bits)
        return lanes, mask ^ combine(self._skew, lanes), *self._stored(flip)

    def _stored(self, index: int) -> tuple[int, int]:
        """The vector and the lane that hold an index."""
        vector, lane = divmod(index, 1 << self._lane_bits)
        return vector, lane ^ parities(vector, self._skew)


def _edges(group: list[Term]) -> list[tuple[int, int]]:
    return [(term.mask, term.flip) for term in group]
