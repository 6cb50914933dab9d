"""A plan laid out as the passes that the kernels make over the state."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import xor
from typing import NamedTuple

import numpy as np

from qhead.circuits.description import Circuit
from qhead.circuits.fast.bits import combine, even_subspace, parities, parity
from qhead.circuits.fast.cpu.layout import (
    HEADER,
    LANE_BITS,
    LANES,
    PASS,
    RADIX_BITS,
    TERM,
    Kind,
    Source,
    Term,
)
from qhead.circuits.fast.plan import Rotation, Stage, is_sweep, make_plan

WIDE_FROM = 16  # qubits
TABLE_BITS = 10  # a table of phases this large still sits in the cache beside the state


class Table(NamedTuple):
    """Terms whose joint effect on an amplitude is looked up by its parities under `basis`."""

    basis: Sequence[int] = ()
    terms: Sequence[Term] = ()


NO_TABLE = Table()


class Program:
    def __init__(self, circuit: Circuit, *, measured: bool) -> None:
        """Unless `measured`, the program stops at the final state."""
        self.wide = circuit.qubits >= WIDE_FROM
        self.rows_a_tile = 1 if self.wide else LANES
        self._lane_bits = LANE_BITS if self.wide else 0
        self._bits = circuit.qubits - self._lane_bits
        self.size = 1 << self._bits  # vectors in a plane of the state
        # Lane bit j of vector v is stored inverted where `v & skew[j]` has odd parity.
        self._skew = [0] * self._lane_bits
        self._passes: list[tuple] = []
        self._terms: list[Term] = []
        self._shared = 0  # numbers in the shared tables so far

        preparable = (self.size - 1) << self._lane_bits if circuit.start == "zeros" else 0
        self._plan = make_plan(circuit, preparable)
        self.planes = self._plan.planes
        self._add_start(circuit)
        self._add_stages()
        if measured:
            for table in _tabulate(map(self._readout, range(circuit.qubits))):
                self._add_pass(Kind.READOUT, table=table)
        else:
            self._add_phases(self._plan.closing, [])
        self.passes, self.terms = np.array(self._passes, PASS), np.array(self._terms, TERM)

        # One more amplitude holds the state's scale.
        self.state_length = (self.size + 1) * self.planes * LANES
        sums = LANES * max((term.size for term in self._terms), default=0)
        lengths = 2 * self.state_length, 2 * LANES * len(self.terms), sums, 2 * sums
        *offsets, shared = accumulate(lengths)
        self.passes["table"] += shared
        self.workspace_length = shared + self._shared
        widths = circuit.weight_count, circuit.inputs, circuit.qubits
        counts = len(self.passes), len(self.terms), *widths, self.size
        self.header = np.array([(*counts, *offsets)], HEADER)

    def final_order(self) -> np.ndarray:
        """Where each basis state is stored once every pass has run."""
        order = np.zeros(1, np.int64)
        for wire in reversed(self._plan.wires):
            halves = [order, order ^ self._stored_flip(wire.flip)]
            order = np.concatenate(halves[::-1] if wire.inverted else halves)
        return order

    def _add_start(self, circuit: Circuit) -> None:
        if circuit.start == "amplitudes":
            self._add_pass(Kind.AMPLITUDES)
            return
        self._add_pass(Kind.GROUND)
        for bit in range(self._bits):
            own = [r for r in self._plan.preparation if r.mask == 1 << bit + self._lane_bits]
            self._add_pass(Kind.QUBIT, list(map(self._term, own)), _units(bit))

    def _add_stages(self) -> None:
        diagonal: Stage = []
        for stage in self._plan.stages:
            if is_sweep(stage):
                self._add_sweep(diagonal, stage)
            diagonal = [] if is_sweep(stage) else stage

    def _add_sweep(self, diagonal: Stage, sweep: Stage) -> None:
        """A pass costs its loads and stores, so leftover RYs ride with the RZs before them."""
        if self.wide:
            self._realign(sweep)
        terms = list(map(self._term, sweep))
        whole = [term for term in terms if not term.lane_flip]
        riders = len(whole) % RADIX_BITS if diagonal else 0
        self._add_phases(diagonal, whole[:riders])
        passes = -(-(len(whole) - riders) // RADIX_BITS)
        for first in range(passes):
            # Neighbouring wires would put all 8 vectors in one set of the cache.
            group = whole[riders + first :: passes]
            self._add_pass(Kind.SWEEP, group, self._corners(group))
        for term in terms:
            if term.lane_flip:
                halves = even_subspace([term.flip & -term.flip] if term.flip else [], self._bits)
                self._add_pass(Kind.LANE_SWEEP, [term], halves)

    def _add_phases(self, diagonal: Stage, riders: list[Term]) -> None:
        tables = _tabulate(map(self._term, diagonal))
        for table in tables:
            by_row = self.wide or any(term.source == Source.INPUT for term in table.terms)
            group = riders if table is tables[-1] else []
            group = [term._replace(entry_flip=parities(term.flip, table.basis)) for term in group]
            kind = Kind.ROW_PHASES if by_row else Kind.SHARED_PHASES
            self._add_pass(kind, group, self._corners(group), table)
            self._shared += 0 if by_row else 2 * table.terms[-1].size

    def _realign(self, sweep: Stage) -> None:
        """Choose a skew under which at most three of a sweep's flips cross lanes."""
        before = self._skew
        settled: list[int] = []
        for rotation in sweep:
            flip, lanes = divmod(self._stored_flip(rotation.flip), LANES)
            # A change of skew that this flip feels, and the settled ones do not.
            if free := next((m for m in even_subspace(settled, self._bits) if parity(m & flip)), 0):
                self._skew = [s ^ free * (lanes >> j & 1) for j, s in enumerate(self._skew)]
                settled.append(flip)
        if self._skew != before:
            self._add_pass(Kind.REALIGN, table=Table(list(map(xor, before, self._skew))))

    def _add_pass(
        self,
        kind: Kind,
        rotations: Sequence[Term] = (),
        visits: Sequence[int] | None = None,
        table: Table = NO_TABLE,
    ) -> None:
        """The pass's loop runs over the span of `visits`, by default the whole state."""
        visits = _units(self._bits) if visits is None else visits
        lookups = [parities(index, table.basis) for index in visits]
        padding = [0] * (PASS["steps"].shape[0] - len(visits))
        walks = [[*accumulate(moves, xor), *padding] for moves in (visits, lookups)]
        self._terms += table.terms
        owned = len(table.terms), len(self._terms), len(rotations)
        self._passes.append((kind, *owned, 1 << len(visits), self._shared, *walks))
        self._terms += rotations

    def _corners(self, group: list[Term]) -> list[int]:
        """A basis of the indices at which every wire of `group` is 0."""
        return even_subspace([term.mask for term in group], self._bits)

    def _readout(self, wire: int) -> Term:
        mask, _, inverted = self._plan.wires[wire]
        return Term(Source.OUTPUT, wire, -1 if inverted else 1, 0, *self._place(mask, 0))

    def _term(self, rotation: Rotation) -> Term:
        source, column, scale, offset = self._plan.angles[rotation.angle]
        place = self._place(rotation.mask, rotation.flip)
        return Term(Source[source.upper()], column, scale, offset, *place)

    def _place(self, mask: int, flip: int) -> tuple[int, int, int, int]:
        mask, lanes = divmod(mask, 1 << self._lane_bits)
        flips = divmod(self._stored_flip(flip), 1 << self._lane_bits)
        return lanes, mask ^ combine(self._skew, lanes), *flips

    def _stored_flip(self, flip: int) -> int:
        return flip ^ parities(flip >> self._lane_bits, self._skew)


def _units(bits: int) -> list[int]:
    return [1 << bit for bit in range(bits)]


def _tabulate(terms: Iterable[Term]) -> list[Table]:
    """As many tables as `terms` need, each term's mask rewritten in its table's basis.

    A table is built by doubling, and a term costs the table's size when it joins. So each new
    basis mask is the one that lets most terms in.
    """
    basis: list[int] = []
    placed = []
    # Each term, what of its mask the basis does not reach, and the basis masks that give the rest.
    waiting = [(term, term.mask, 0) for term in terms]
    if not waiting:
        return []
    while True:
        size = max(LANES, 1 << len(basis))
        placed += [term._replace(mask=used, size=size) for term, rest, used in waiting if not rest]
        waiting = [entry for entry in waiting if entry[1]]
        if not waiting or len(basis) == TABLE_BITS:
            return [Table(basis, placed), *_tabulate(term for term, _, _ in waiting)]
        [(mask, _)] = Counter(rest for _, rest, _ in waiting).most_common(1)
        pivot, bit = mask & -mask, 1 << len(basis)
        waiting = [(t, r ^ mask, u | bit) if r & pivot else (t, r, u) for t, r, u in waiting]
        basis.append(mask)
