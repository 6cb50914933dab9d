"""RZs, which give every amplitude a phase that is looked up in a table."""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import mul

from qhead.circuits.fast.cpu.kernels import tables
from qhead.circuits.fast.cpu.kernels.language import Record, Value, loop, vector
from qhead.circuits.fast.cpu.kernels.states import Amplitude, State, Vectors
from qhead.circuits.fast.cpu.kernels.sweeps import Group, cube, cubes, groups
from qhead.circuits.fast.cpu.kernels.tile import Tile
from qhead.circuits.fast.cpu.layout import LANE_BITS, LANES, RADIX_BITS


def tabulate_shared_phases(tile: Tile, step: Record) -> None:
    """With no rows to tell apart, the lanes hold 8 entries while the table is made."""
    memory = tile.workspace(step.table)
    table = State(memory, 2)
    tables.tabulate_phases(tile, step, table, LANE_BITS)
    for block in loop(step.entries >> LANE_BITS):
        parts = table[block].parts
        memory[block * 2 * LANES] = vector([p.lane(i) for i in range(LANES) for p in parts])


def shared_phases(tile: Tile, step: Record, backward: bool) -> None:
    table = tile.workspace(step.table)

    def phase(entry: Value) -> Amplitude:
        pair = table + 2 * entry
        return Amplitude((pair[0].spread(), pair[1].spread()))

    _turn(tile, step, phase, LANE_BITS, backward)


def tabulate_row_phases(tile: Tile, step: Record) -> None:
    tables.tabulate_phases(tile, step, _row_table(tile), 0)


def row_phases(tile: Tile, step: Record, backward: bool) -> None:
    _turn(tile, step, _row_table(tile).__getitem__, 0, backward)


def _row_table(tile: Tile) -> State:
    return State(tile.workspace(tile.header.phases), 2)


def _turn(
    tile: Tile, step: Record, phase: Callable[[Value], Amplitude], lane_bits: int, backward: bool
) -> None:
    for group in groups(tile, step, range(RADIX_BITS), backward):
        entry_flips = [term.entry_flip for term in group.terms]
        sums = tables.cleared_sums(tile, step) if group.sloped else tile.sums
        for find in tables.lookups(step, may_be_pair=tile.wide):
            for spots, first_entry in cubes(tile, step, group.flips):
                entries = map(find, cube(first_entry, entry_flips))
                if backward:
                    _undo(tile, group, spots, entries, phase, sums)
                    continue
                turned = [
                    tile.state.load(spot) * reduce(mul, map(phase, own))
                    for spot, own in zip(spots, entries, strict=True)
                ]
                for spot, state in zip(spots, _rotate(group, turned), strict=True):
                    tile.state.store(spot, state)
        if group.sloped:
            left = group.cosine if _is_damped(group) else group.cosine * group.cosine
            tables.tally_sums(tile, step, tile.squared_scale() * left, lane_bits)


def _undo(
    tile: Tile,
    group: Group,
    spots: list[Value],
    entries: Iterable[list[Value]],
    phase: Callable[[Value], Amplitude],
    sums: Vectors,
) -> None:
    states, adjoints = (list(map(state.load, spots)) for state in (tile.state, tile.adjoint))
    for plane in range(2 if group.sloped else 0):
        group.add_slopes([s.parts[plane] for s in states], [a.parts[plane] for a in adjoints])
    corners = zip(spots, entries, _rotate(group, states), _rotate(group, adjoints), strict=True)
    for spot, own, state, adjoint in corners:
        undo = reduce(mul, map(phase, own)).conjugate()
        if group.sloped:
            slope = adjoint.cross(state * group.cosine if _is_damped(group) else state)
            for entry in own:
                sums[entry] += slope
        tile.state.store(spot, state * undo)
        tile.adjoint.store(spot, adjoint * undo)


def _is_damped(group: Group) -> bool:
    """After two RYs that leave out tiny cosines, a product of amplitudes could overflow."""
    return len(group.terms) > 1


def _rotate(group: Group, corners: list[Amplitude]) -> list[Amplitude]:
    planes = map(group.rotate, zip(*(corner.parts for corner in corners), strict=True))
    return list(map(Amplitude, zip(*planes, strict=True)))
