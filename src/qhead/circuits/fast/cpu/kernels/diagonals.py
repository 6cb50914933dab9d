"""RZs and the readout, each of which gives every amplitude a number looked up in a table.

A table is built by doubling, one term at a time. Expectations and gradients take the same road
backward: sum what the amplitudes hold into a table, then halve it, one term at a time.
"""

from collections.abc import Callable

from qhead.circuits.fast.cpu.kernels.language import (
    Record,
    Value,
    Variable,
    integer,
    loop,
    loop_back,
    when,
)
from qhead.circuits.fast.cpu.kernels.tile import Amplitude, State, Tile, walk
from qhead.circuits.fast.cpu.program import LANE_BITS, LANES, Source


def tabulate_shared_phases(tile: Tile, step: Record) -> None:
    """With no rows to tell apart, the lanes hold 8 entries of the table."""
    _tabulate_phases(tile, step, State(tile.workspace + step.table, 2), LANE_BITS)


def shared_phases(tile: Tile, step: Record, backward: bool) -> None:
    table = tile.workspace + step.table

    def phase(entry: Value) -> Amplitude:
        spot = entry + (entry & -LANES)
        return Amplitude((table[spot].spread(), table[spot + LANES].spread()))

    _turn(tile, step, phase, backward)


def row_phases(tile: Tile, step: Record, backward: bool) -> None:
    table = State(tile.workspace + tile.header.phases, 2)
    _tabulate_phases(tile, step, table, 0)
    _turn(tile, step, table.__getitem__, backward)


def measure(tile: Tile, step: Record) -> None:
    sums = _cleared_sums(tile, step)
    for index, entry in walk(step):
        amplitude = tile.state[index]
        sums[entry] += Amplitude((amplitude.dot(amplitude),))
    _report_sums(tile, step, sums)


def seed_adjoint(tile: Tile, step: Record, final: State, is_first: Value) -> None:
    """The adjoint state starts as the final state times the loss's weighted sum of Zs."""
    table = State(tile.workspace + tile.header.sums, 1)

    def adding(index: Value) -> Callable[[Amplitude, Value], Amplitude]:
        weight = tile.upstream(tile.terms[index])
        return lambda entry, sign: entry + Amplitude((weight * sign,))

    _tabulate(tile, step, table, Amplitude((tile.zero,)), adding, 0)
    with when(is_first):
        for index, entry in walk(step):
            tile.state[index] = amplitude = final[index]
            tile.adjoint[index] = amplitude * table[entry]
    with when(is_first ^ 1):
        for index, entry in walk(step):
            tile.adjoint[index] += tile.state[index] * table[entry]


def _turn(tile: Tile, step: Record, phase: Callable[[Value], Amplitude], backward: bool) -> None:
    if not backward:
        for index, entry in walk(step):
            tile.state[index] *= phase(entry)
        return
    sums = _cleared_sums(tile, step)
    for index, entry in walk(step):
        state, adjoint, undo = tile.state[index], tile.adjoint[index], phase(entry).conjugate()
        sums[entry] += Amplitude((adjoint.cross(state),))
        tile.state[index], tile.adjoint[index] = state * undo, adjoint * undo
    _report_sums(tile, step, sums)


def _tabulate_phases(tile: Tile, step: Record, table: State, lane_bits: int) -> None:
    def multiplying(index: Value) -> Callable[[Amplitude, Value], Amplitude]:
        cos, sin = tile.angle(index)
        if lane_bits:
            sin *= tile.lane_signs(tile.terms[index].mask)
        return lambda entry, sign: entry * Amplitude((cos, -sin * sign))

    _tabulate(tile, step, table, Amplitude((tile.one, tile.zero)), multiplying, lane_bits)


def _tabulate(
    tile: Tile,
    step: Record,
    table: State,
    neutral: Amplitude,
    effect: Callable[[Value], Callable[[Amplitude, Value], Amplitude]],
    lane_bits: int,
) -> None:
    """`effect(term)` says what that term does to an entry, given the entry's sign."""
    table[0], size = neutral, Variable(integer(1))
    for index in loop(step.first + step.count, step.first):
        term, apply = tile.terms[index], effect(index)
        mask, grown = term.mask >> lane_bits, term.size >> lane_bits
        for entry in loop(grown, size.value):
            table[entry] = table[entry - size.value]
        size.value = grown
        for entry in loop(grown):
            table[entry] = apply(table[entry], tile.sign(entry & mask))


def _cleared_sums(tile: Tile, step: Record) -> State:
    sums = State(tile.workspace + tile.header.sums, 1)
    for entry in loop(_table_size(tile, step)):
        sums[entry] = Amplitude((tile.zero,))
    return sums


def _report_sums(tile: Tile, step: Record, sums: State) -> None:
    """Report each term's signed sum of the table."""
    size = Variable(_table_size(tile, step))
    for number in loop_back(step.count):
        term = tile.terms[step.first + number]
        mask, shrunk = term.mask, term.size
        for entry in loop(size.value, shrunk):
            sums[entry & shrunk - 1] += sums[entry]
        size.value = shrunk
        with when(term.source > Source.CONSTANT):
            # The signs within a block of 8 entries are those of every block.
            signs, total = [tile.sign(mask & j) for j in range(LANES)], Variable(tile.zero)
            for block in loop(shrunk >> LANE_BITS):
                first = block * LANES
                partial = sum((sums[first + j] * signs[j] for j in range(1, LANES)), sums[first])
                total.value += partial.parts[0] * tile.sign(first & mask)
            tile.report(term, total.value)


def _table_size(tile: Tile, step: Record) -> Value:
    return tile.terms[step.first + step.count - 1].size
