"""A circuit's parts laid out as the records that the kernels step through.

Passes are grouped into rounds. A round cuts the state into blocks that its passes do not mix, so
each block can stay in the cache for all of them, and threads can work on different blocks.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate
from operator import or_, xor

import numpy as np

from qhead.circuits.description import Circuit
from qhead.circuits.fast.bits import echelon, even_subspace, parities, parity, units
from qhead.circuits.fast.cpu import layout
from qhead.circuits.fast.cpu.layout import LANE_BITS, LANES, MOST_BITS, Kind, Term
from qhead.circuits.fast.cpu.nodes import Nodes
from qhead.circuits.fast.cpu.passes import Pass, Passes
from qhead.circuits.fast.cpu.tables import Butterfly
from qhead.circuits.fast.growth import growing_plan
from qhead.circuits.fast.parts import Split

WIDE_FROM = 16  # qubits
BLOCK_BITS = 12  # this many vectors of a state and its adjoint fill half of a small L2 cache
RUN_BITS = 6  # a block is made of runs of neighbouring vectors, which memory serves fastest
BLOCKED = (Kind.SWEEP, Kind.LANE_SWEEP, Kind.REALIGN)


class Program:
    def __init__(self, circuit: Circuit, split: Split) -> None:
        self.qubits = max((part.circuit.qubits for part in split.parts), default=0)
        self.wide = self.qubits >= WIDE_FROM
        plans = [growing_plan(part, self._lane_wires(part.circuit)) for part in split.parts]
        self.planes = max((plan.planes for plan in plans), default=1)
        self.outputs = len(split.outputs) or 2 << circuit.qubits
        self.cost = 1  # in vectors visited, for a tile
        self.most_blocks = 1
        self._terms: list[Term] = []
        self._butterflies: list[Butterfly] = []
        self._passes: list[dict] = []
        self._rounds: list[dict] = []
        self._parts: list[dict] = []
        self._states = self._shared = 0  # vectors in the final states and shared tables so far

        nodes = Nodes(plans, split)
        firsts = accumulate((len(part.words) for part in split.parts), initial=nodes.first_reading)
        for plan, angles, first in zip(plans, nodes.angles, firsts, strict=False):
            self._add_part(Passes(plan, angles, first, self.wide))
        self.cost += len(nodes.records) + len(self._terms)
        self.tile_size = self._states + nodes.first_result - nodes.first_reading
        self._write(circuit, nodes)

    def workspace_size(self, threads: int) -> int:
        return self._common_size + threads * self._own_size

    def _lane_wires(self, circuit: Circuit) -> list[int]:
        """Far apart, since an RY is slow if it flips only wires that are in the lanes."""
        bits = range(LANE_BITS if self.wide else 0)
        return sorted({(2 * bit + 1) * circuit.qubits // (2 * LANE_BITS) for bit in bits})

    def _add_part(self, passes: list[Pass]) -> None:
        first, uses = len(self._rounds), 0
        for members, block in self._cut(passes):
            first_pass, first_term = len(self._passes), len(self._terms)
            tops = {mask.bit_length() for mask in block}
            across = [unit for unit in units(members[0].bits) if unit.bit_length() not in tops]
            for step in members:
                uses |= self._add_pass(step, block, across, step is passes[-1])
            counts = {"passes": len(members), "terms": len(self._terms) - first_term}
            firsts = {"first_pass": first_pass, "first_term": first_term}
            self._rounds.append(counts | firsts | {"blocks": 1 << len(across), "uses": uses})
            self.most_blocks = max(self.most_blocks, 1 << len(across))
        rounds, size = len(self._rounds) - first, 1 << passes[-1].bits
        self._parts.append(
            {"first_round": first, "rounds": rounds, "offset": self._states, "size": size}
        )
        self._states += (size + 1) * self.planes

    def _cut(self, passes: list[Pass]) -> Iterator[tuple[list[Pass], list[int]]]:
        """Yield the passes of each round, with a basis of its first block."""
        most = BLOCK_BITS - (self.planes - 1)
        waiting = passes[::-1]
        while waiting:
            members = [waiting.pop()]
            kind, bits = members[0].kind, members[0].bits
            while kind in BLOCKED and waiting[-1].kind in BLOCKED:
                if len(_mixed([*members, waiting[-1]])) > most:
                    break
                members.append(waiting.pop())
            block = _mixed(members)
            size = bits if members[0].route is not None else most if kind in BLOCKED else BLOCK_BITS
            for unit in units(bits):
                block = echelon([*block, unit]) if len(block) < size else block
            yield members, block

    def _add_pass(self, step: Pass, block: list[int], across: list[int], is_last: bool) -> int:
        """Returns what its terms use."""
        if step.route is None:
            inside = even_subspace([mask for mask, _ in step.edges], block)
            visits = [*inside, *(_corner(index, step.edges) for index in across)]
            lookups = [parities(index, step.table.basis) for index in visits]
        else:
            inside = visits = [vector for vector, _ in step.route]
            lookups = [lanes for _, lanes in step.route]
        is_shared = step.kind == Kind.SHARED_PHASES
        joins, entries = step.table.butterflies(LANE_BITS * is_shared), step.table.entries
        entries = max(entries, LANES * is_shared)
        uses = reduce(or_, (term.uses for term in step.terms), 0)
        record = {
            "kind": step.kind,
            "uses": uses | layout.Uses.INPUTS * (step.kind == Kind.AMPLITUDES),
            "tabled": len(step.table.terms),
            "first": len(self._terms) + len(step.table.terms),
            "count": len(step.rotations),
            "edges": len(step.edges),
            "size": 1 << len(inside),
            "table": self._shared,
            "entries": entries,
            "paired": step.table.paired,
            "first_butterfly": len(self._butterflies),
            "butterflies": len(joins),
            "is_last": is_last,
            "steps": _walk(visits),
            "lookups": _walk(lookups),
        }
        self._passes.append(vars(step) | record)
        self._terms += step.terms
        self._butterflies += joins
        self._shared += 2 * entries // LANES * is_shared
        self.cost += self.planes << step.bits
        return self._passes[-1]["uses"]

    def _write(self, circuit: Circuit, nodes: Nodes) -> None:
        entries = max((step["entries"] for step in self._passes), default=0)
        widest = max((part["size"] for part in self._parts), default=0)
        # The workspace starts with the states, or with the final ones if those are not kept.
        states = max(2 * self.planes * widest, self.tile_size)
        sizes = {
            "scale": 2,
            "values": len(nodes.records),
            "slopes": len(nodes.records),
            "angles": 3 * len(self._terms),
            "phases": 2 * entries,
            "shared": self._shared,
            "own": 0,
        }
        offsets = dict(zip(sizes, accumulate(map(_even, [states, *sizes.values()])), strict=False))
        # The header points at these, so they must live as long as it does.
        self._records = {
            "nodes": np.array(nodes.records, layout.NODE),
            "terms": np.array(self._terms, layout.TERM),
            "butterflies": np.array(self._butterflies, layout.BUTTERFLY),
            "passes": _array(self._passes, layout.PASS),
            "rounds": _array(self._rounds, layout.ROUND),
            "parts": _array(self._parts, layout.PART),
        }
        self._records["passes"]["table"] += offsets["shared"]
        header = {name: records.ctypes.data for name, records in self._records.items()} | {
            "first_row_node": nodes.first_row_node,
            "first_reading": nodes.first_reading,
            "first_result": nodes.first_result,
            "node_count": len(nodes.records),
            "term_count": len(self._terms),
            "pass_count": len(self._passes),
            "part_count": len(self._parts),
            "input_count": circuit.inputs,
            "weight_count": circuit.weight_count,
            "kept_readings": self._states,
            # A thread's own vectors are a table of sums, then a tally for each term of a round.
            "tallies": entries,
            "own_size": _even(entries + max((r["terms"] for r in self._rounds), default=0)),
        }
        self.header = _array([header | offsets], layout.HEADER)
        self._common_size, self._own_size = offsets["own"], header["own_size"]


def _mixed(passes: list[Pass]) -> list[int]:
    """A basis of the smallest block that the passes stay inside."""
    flips = (flip for step in passes for _, flip in step.edges)
    return echelon([*units(min(RUN_BITS, passes[0].bits)), *flips])


def _corner(index: int, edges: Sequence[tuple[int, int]]) -> int:
    """The index of the same cube at which every wire is 0."""
    return reduce(xor, (flip for mask, flip in edges if parity(index & mask)), index)


def _walk(moves: list[int]) -> list[int]:
    return [*accumulate(moves, xor), *[0] * (MOST_BITS - len(moves))]


def _even(vectors: int) -> int:
    """Two vectors fill a cache line."""
    return vectors + vectors % 2


def _array(records: list[dict], dtype: np.dtype) -> np.ndarray:
    return np.array(
        [tuple(record[name] for name in dtype.names or ()) for record in records], dtype
    )
