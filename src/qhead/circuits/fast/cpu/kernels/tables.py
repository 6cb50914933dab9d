"""A pass's table, built by doubling, one term at a time.

Expectations and gradients take the same road backward: sum what the amplitudes hold into a table,
then halve it, one term at a time. With `lane_bits`, a vector holds 8 entries rather than one.
"""

from collections.abc import Callable

from qhead.circuits.fast.cpu.kernels.language import (
    Record,
    Value,
    Variable,
    integer,
    loop,
    loop_back,
    totals,
    when,
)
from qhead.circuits.fast.cpu.kernels.tile import Amplitude, State, Tile
from qhead.circuits.fast.cpu.layout import LANES, Source

# What a term does to an entry, given the entry's sign under the term's mask.
Effect = Callable[[Amplitude, Value], Amplitude]


def tabulate_phases(tile: Tile, step: Record, table: State, lane_bits: int) -> None:
    def multiplying(index: Value) -> Effect:
        cos, sin = tile.angle(index)
        if lane_bits:
            sin *= tile.lane_signs(tile.terms[index].mask)
        return lambda entry, sign: entry * Amplitude((cos, -sin * sign))

    table[0] = Amplitude((tile.one, tile.zero))
    _tabulate(tile, step, table, multiplying, lane_bits)


def tabulate_observable(tile: Tile, step: Record) -> State:
    def adding(index: Value) -> Effect:
        weight = tile.upstream(tile.terms[index])
        return lambda entry, sign: entry + Amplitude((weight * sign,))

    table = State(tile.workspace + tile.header.sums, 1)
    table[0] = Amplitude((tile.zero,))
    _tabulate(tile, step, table, adding, 0)
    return table


def _tabulate(
    tile: Tile, step: Record, table: State, effect: Callable[[Value], Effect], lane_bits: int
) -> None:
    size = Variable(integer(1))
    for index in loop(step.first, step.first - step.tabled):
        term, apply = tile.terms[index], effect(index)
        mask, grown = term.mask >> lane_bits, term.size >> lane_bits
        for entry in loop(grown, size.value):
            table[entry] = table[entry - size.value]
        size.value = grown
        for entry in loop(grown):
            table[entry] = apply(table[entry], tile.sign(entry & mask))


def cleared_sums(tile: Tile, step: Record) -> State:
    sums = State(tile.workspace + tile.header.sums, 1)
    for block in loop(_size(tile, step) / LANES):
        for entry in range(LANES):
            sums[block * LANES + entry] = Amplitude((tile.zero,))
    return sums


def report_sums(tile: Tile, step: Record, sums: State, lane_bits: int) -> None:
    """Report each term's signed sum of the table."""
    size, squared_scale = Variable(_size(tile, step) >> lane_bits), tile.squared_scale()
    if lane_bits:  # no term tells the rows apart, so add them up first
        for block in loop(size.value):
            entries = [sums[block * LANES + entry] * squared_scale for entry in range(LANES)]
            sums[block] = Amplitude((totals([entry.parts[0] for entry in entries]),))
    for number in loop_back(step.tabled):
        term = tile.terms[step.first - step.tabled + number]
        mask, shrunk = term.mask >> lane_bits, term.size >> lane_bits
        for entry in loop(size.value, shrunk):
            sums[entry & shrunk - 1] += sums[entry]
        size.value = shrunk
        with when(term.source > Source.CONSTANT):
            total = _signed_sum(tile, sums, shrunk, mask)
            tile.report(term, total * (tile.lane_signs(term.mask) if lane_bits else squared_scale))


def _signed_sum(tile: Tile, sums: State, size: Value, mask: Value) -> Value:
    """The signs within one block of entries are those within every block."""
    total = Variable(tile.zero)
    for block, fits in ((1, size < LANES), (LANES, size > LANES - 1)):
        with when(fits):
            signs = [tile.sign(mask & j) for j in range(block)]
            for number in loop(size / block):
                first = number * block
                partial = sum((sums[first + j] * signs[j] for j in range(1, block)), sums[first])
                total.value += partial.parts[0] * tile.sign(first & mask)
    return total.value


def _size(tile: Tile, step: Record) -> Value:
    return tile.terms[step.first - 1].size
