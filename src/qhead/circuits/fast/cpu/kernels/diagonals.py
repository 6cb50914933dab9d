"""RZs and the readout, each of which gives every amplitude a number looked up in a table."""

from collections.abc import Callable

from qhead.circuits.fast.cpu.kernels import tables
from qhead.circuits.fast.cpu.kernels.language import Record, Value, when
from qhead.circuits.fast.cpu.kernels.sweeps import Group, cube, cubes, groups
from qhead.circuits.fast.cpu.kernels.tile import Amplitude, State, Tile, walk
from qhead.circuits.fast.cpu.layout import LANE_BITS, LANES, RADIX_BITS


def tabulate_shared_phases(tile: Tile, step: Record) -> None:
    """With no rows to tell apart, the lanes hold 8 entries of the table."""
    tables.tabulate_phases(tile, step, State(tile.workspace + step.table, 2), LANE_BITS)


def shared_phases(tile: Tile, step: Record, backward: bool) -> None:
    table = tile.workspace + step.table

    def phase(entry: Value) -> Amplitude:
        spot = entry + (entry & -LANES)
        return Amplitude((table[spot].spread(), table[spot + LANES].spread()))

    _turn(tile, step, phase, LANE_BITS, backward)


def row_phases(tile: Tile, step: Record, backward: bool) -> None:
    table = State(tile.workspace + tile.header.phases, 2)
    tables.tabulate_phases(tile, step, table, 0)
    _turn(tile, step, table.__getitem__, 0, backward)


def _turn(
    tile: Tile, step: Record, phase: Callable[[Value], Amplitude], lane_bits: int, backward: bool
) -> None:
    sums = tables.cleared_sums(tile, step) if backward else None
    for group in groups(tile, step, range(RADIX_BITS), backward):
        entry_flips = [term.entry_flip for term in group.terms]
        for spots, first_entry in cubes(tile, step, group.flips):
            entries = cube(first_entry, entry_flips)
            states = [tile.state.load(spot) for spot in spots]
            if sums is None:
                turned = [
                    state * phase(entry) for state, entry in zip(states, entries, strict=True)
                ]
                for spot, state in zip(spots, _rotate(group, turned), strict=True):
                    tile.state.store(spot, state)
                continue
            adjoints = [tile.adjoint.load(spot) for spot in spots]
            for plane in range(2):
                group.add_slopes(
                    [s.parts[plane] for s in states], [a.parts[plane] for a in adjoints]
                )
            corners = zip(
                spots, entries, _rotate(group, states), _rotate(group, adjoints), strict=True
            )
            for spot, entry, state, adjoint in corners:
                undo = phase(entry).conjugate()
                sums[entry] += Amplitude((adjoint.cross(state),))
                tile.state.store(spot, state * undo)
                tile.adjoint.store(spot, adjoint * undo)
    if sums is not None:
        tables.report_sums(tile, step, sums, lane_bits)


def _rotate(group: Group, corners: list[Amplitude]) -> list[Amplitude]:
    planes = map(group.rotate, zip(*(corner.parts for corner in corners), strict=True))
    return list(map(Amplitude, zip(*planes, strict=True)))


def measure(tile: Tile, step: Record) -> None:
    sums = tables.cleared_sums(tile, step)
    for index, _, entry in walk(step):
        amplitude = tile.state[index]
        sums[entry] += Amplitude((amplitude.dot(amplitude),))
    tables.report_sums(tile, step, sums, 0)


def seed_adjoint(tile: Tile, step: Record, final: State, is_first: Value) -> None:
    """The adjoint state starts as the final state times the loss's weighted sum of Zs."""
    table = tables.tabulate_observable(tile, step)
    with when(is_first):
        for index, _, entry in walk(step):
            tile.state[index] = amplitude = final[index]
            tile.adjoint[index] = amplitude * table[entry]
    with when(is_first ^ 1):
        for index, _, entry in walk(step):
            tile.adjoint[index] += tile.state[index] * table[entry]
