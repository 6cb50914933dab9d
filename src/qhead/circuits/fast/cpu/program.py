"""A plan as two tables that the kernels step through: its passes over the state, and their terms.

The kernels work on vectors of 8 lanes. In a narrow circuit the lanes are 8 rows of the batch. In a
wide one, where 8 states would overflow the cache, they are the low 3 bits of one row's index.
"""

from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from itertools import accumulate
from operator import xor
from typing import Any

import numpy as np

from qhead.circuits.description import Angle, Circuit
from qhead.circuits.fast.bits import combine, even_subspace, parities, parity
from qhead.circuits.fast.plan import Rotation, Stage, is_sweep, make_plan

LANE_BITS = 3
LANES = 1 << LANE_BITS
WIDE_FROM = 16  # qubits
RADIX_BITS = 3  # RYs in a pass: their 8 vectors, tangents and gradients fill 16 registers
TABLE_BITS = 10  # a table of phases this large still sits in the cache beside the state


class Kind(IntEnum):
    GROUND = 0  # start from |0...0>, with no qubit joined yet
    QUBIT = 1  # prepare one more qubit, doubling the state
    AMPLITUDES = 2  # start from the inputs
    SWEEP = 3  # RYs that mix whole vectors
    LANE_SWEEP = 4  # one RY that mixes lanes
    REALIGN = 5  # reorder each vector's lanes, so that the next RYs mix whole vectors
    ROW_PHASES = 6  # RZs whose table has a vector an entry, and is made for each tile
    SHARED_PHASES = 7  # RZs whose table has a number an entry, and is made once a call
    READOUT = 8


class Source(IntEnum):
    CONSTANT = 0
    WEIGHT = 1
    INPUT = 2
    OUTPUT = 3  # not an angle, but a wire to read


def _record(integers: str, *others: Any) -> np.dtype:
    return np.dtype([*((name, np.int64) for name in integers.split()), *others])


# An Angle, and where it acts. `lanes` is the part of its mask that falls on the lanes, and `mask`
# the rest, or its mask in a table whose first `size` entries it spans.
TERM = _record("source index lanes mask flip size", ("scale", float), ("offset", float))
# A pass owns `count` terms from `first`, and takes `size` turns of its loop. After turn i it
# moves on by XOR with `steps[number of trailing ones in i]`, which walks any linear sequence.
PASS = _record("kind first count size table", ("steps", np.int64, 64))
# `states` is the length of a tile's state, in numbers. The rest are offsets into the workspace.
HEADER = _record("passes terms inputs qubits size state adjoint angles sums phases")


class Program:
    def __init__(self, circuit: Circuit, *, measured: bool) -> None:
        """Unless `measured`, the program stops at the final state."""
        self.wide = circuit.qubits >= WIDE_FROM
        self._lane_bits = LANE_BITS if self.wide else 0
        self._bits = circuit.qubits - self._lane_bits
        self.size = 1 << self._bits
        # Lane bit j of vector v is stored inverted where `v & skew[j]` has odd parity.
        self._skew = [0] * self._lane_bits
        self._passes: list[tuple] = []
        self._terms: list[tuple] = []
        self._shared = 0  # numbers in the shared tables so far

        from_zeros = circuit.start == "zeros"
        plan = make_plan(circuit, (self.size - 1 << self._lane_bits) * from_zeros)
        self._plan, self.planes = plan, plan.planes
        self._add_pass(Kind.GROUND if from_zeros else Kind.AMPLITUDES, [], self.size)
        for bit in range(self._bits * from_zeros):
            gates = [r for r in plan.preparation if r.mask == 1 << bit + self._lane_bits]
            self._add_pass(Kind.QUBIT, [self._term(r) for r in gates], 1 << bit)
        for stage in plan.stages if measured else filter(None, [*plan.stages, plan.closing]):
            if is_sweep(stage):
                self._add_sweep(stage)
            else:
                self._add_tables([self._term(rotation) for rotation in stage])
        if measured:
            self._add_tables([self._readout(wire) for wire in range(circuit.qubits)])

        self.passes, self.terms = np.array(self._passes, PASS), np.array(self._terms, TERM)
        self.rows_a_tile = 1 if self.wide else LANES
        # One more entry holds the state's scale. The rest keep two states out of the same cache sets.
        self.state_length = (self.size + 33) * self.planes * LANES
        table = LANES * max([0, *self.terms["size"]])
        parts = [self.state_length] * 2 + [2 * LANES * len(self.terms), table, 2 * table]
        *offsets, self.tables = accumulate(parts, initial=0)
        self.workspace_length = self.tables + self._shared
        self.passes["table"] += self.tables
        counts = len(self.passes), len(self.terms), circuit.inputs, circuit.qubits, self.size
        self.header = np.array([(*counts, *offsets)], HEADER)
        self.cost = self.size * self.planes * len(self.passes)

    def final_order(self) -> np.ndarray:
        """Where each basis state is stored once every pass has run."""
        order = np.zeros(1, np.int64)
        for wire in reversed(self._plan.wires):
            halves = [order, order ^ self._stored_flip(wire.flip)]
            order = np.concatenate(halves[::-1] if wire.inverted else halves)
        return order

    def _add_sweep(self, stage: Stage) -> None:
        if self.wide:
            self._realign(stage)
        terms = [self._term(rotation) for rotation in stage]
        whole = [term for term in terms if not term["flip"] % (1 << self._lane_bits)]
        passes = -(-len(whole) // RADIX_BITS)
        for first in range(passes):
            group = [
                term | {"flip": term["flip"] >> self._lane_bits} for term in whole[first::passes]
            ]
            corners = even_subspace([term["mask"] for term in group], self._bits)
            self._add_pass(Kind.SWEEP, group, 1 << len(corners), corners)
        for term in terms:
            if term not in whole:
                flip = term["flip"] >> LANE_BITS
                halves = even_subspace([flip & -flip] if flip else [], self._bits)
                self._add_pass(Kind.LANE_SWEEP, [term], 1 << len(halves), halves)

    def _realign(self, stage: Stage) -> None:
        """Choose the skew under which all but at most three of a sweep's flips leave lanes alone."""
        before = self._skew
        settled: list[int] = []
        for rotation in stage:
            flip, lanes = divmod(self._stored_flip(rotation.flip), LANES)
            # A change of skew that this flip feels, and the settled ones do not.
            if free := next((m for m in even_subspace(settled, self._bits) if parity(m & flip)), 0):
                self._skew = [s ^ free * (lanes >> j & 1) for j, s in enumerate(self._skew)]
                settled.append(flip)
        if self._skew != before:
            change = list(map(xor, before, self._skew))
            moves = [parities(1 << bit, change) for bit in range(self._bits)]
            self._add_pass(Kind.REALIGN, [], self.size, moves)

    def _add_tables(self, terms: list[dict]) -> None:
        """Passes that look up the joint effect of `terms` by the parities of a few masks."""
        while terms:
            basis, placed, terms = _tabulate(terms)
            sources = {term["source"] for term in placed}
            kind = Kind.ROW_PHASES if self.wide or Source.INPUT in sources else Kind.SHARED_PHASES
            kind = Kind.READOUT if Source.OUTPUT in sources else kind
            moves = [parities(1 << bit, basis) for bit in range(self._bits)]
            self._add_pass(kind, placed, self.size, moves)
            self._shared += 2 * placed[-1]["size"] * (kind == Kind.SHARED_PHASES)

    def _add_pass(
        self, kind: Kind, terms: list[dict], size: int, moves: Iterable[int] = ()
    ) -> None:
        steps = list(accumulate(moves, xor))
        steps += [0] * (PASS["steps"].shape[0] - len(steps))
        self._passes.append((kind, len(self._terms), len(terms), size, self._shared, steps))
        self._terms += [tuple(term[name] for name in TERM.names or ()) for term in terms]

    def _readout(self, wire: int) -> dict:
        mask, _, inverted = self._plan.wires[wire]
        return self._stored(mask, 0, Source.OUTPUT, Angle("constant", wire, -1 if inverted else 1))

    def _term(self, rotation: Rotation) -> dict:
        angle = self._plan.angles[rotation.angle]
        return self._stored(rotation.mask, rotation.flip, Source[angle.source.upper()], angle)

    def _stored(self, mask: int, flip: int, source: Source, angle: Angle) -> dict:
        mask, lanes = divmod(mask, 1 << self._lane_bits)
        mask ^= combine(self._skew, lanes)
        place = {"mask": mask, "lanes": lanes, "flip": self._stored_flip(flip), "size": 0}
        return angle._asdict() | place | {"source": source}

    def _stored_flip(self, flip: int) -> int:
        return flip ^ parities(flip >> self._lane_bits, self._skew)


def _tabulate(terms: list[dict]) -> tuple[list[int], list[dict], list[dict]]:
    """A table's basis, the terms in its span with their masks in that basis, and those left over.

    A table is built by doubling, and a term costs the table's size when it joins. So each new
    basis mask is the one that lets most terms in.
    """
    basis: list[int] = []
    placed = []
    # Each term, what of its mask the basis does not reach, and the basis masks that give the rest.
    waiting = [(term, term["mask"], 0) for term in terms]
    while True:
        size = max(LANES, 1 << len(basis))
        placed += [term | {"mask": used, "size": size} for term, rest, used in waiting if not rest]
        waiting = [entry for entry in waiting if entry[1]]
        if not waiting or len(basis) == TABLE_BITS:
            return basis, placed, [term for term, _, _ in waiting]
        [(mask, _)] = Counter(rest for _, rest, _ in waiting).most_common(1)
        pivot, bit = mask & -mask, 1 << len(basis)
        waiting = [(t, r ^ mask, u | bit) if r & pivot else (t, r, u) for t, r, u in waiting]
        basis.append(mask)
