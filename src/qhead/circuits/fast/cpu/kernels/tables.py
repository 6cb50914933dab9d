"""A pass's table: each term is put at the entry that its mask names, and butterflies do the rest.

Readings and gradients take the same road backward: sum what the amplitudes hold into a table, undo
the butterflies, and each term finds its signed sum at its entry. With `lane_bits`, a vector holds
8 entries rather than one.
"""

from collections.abc import Callable, Iterator

from qhead.circuits.fast.cpu.kernels.language import (
    Record,
    Value,
    Variable,
    either,
    integer,
    loop,
    loop_back,
    loop_while,
    totals,
)
from qhead.circuits.fast.cpu.kernels.states import Amplitude, State, Vectors
from qhead.circuits.fast.cpu.kernels.tile import Tile
from qhead.circuits.fast.cpu.layout import LANES

# Two entries joined as they are, and with the second one's angle or weight negated.
Join = Callable[[Amplitude, Amplitude], tuple[Amplitude, Amplitude]]


def tabulate_phases(tile: Tile, step: Record, table: State, lane_bits: int) -> None:
    def phase(index: Value) -> Amplitude:
        cos, sin, _ = tile.angles[index].parts
        return Amplitude(
            (cos, -sin * tile.lane_signs(tile.terms[index].mask) if lane_bits else -sin)
        )

    def join(a: Amplitude, b: Amplitude) -> tuple[Amplitude, Amplitude]:
        (real, imaginary), (cos, sin) = a.parts, b.parts
        straight, across = a * cos, Amplitude((-imaginary, real))
        return straight + across * sin, straight + across * -sin

    _tabulate(tile, step, table, Amplitude((tile.one, tile.zero)), phase, join, lane_bits)


def tabulate_observable(tile: Tile, step: Record, table: State) -> None:
    """Each word counts by how much the loss cares for its reading."""

    def weight(index: Value) -> Amplitude:
        term = tile.terms[index]
        return Amplitude((tile.slopes[term.node] * tile.factor(term),))

    _tabulate(tile, step, table, Amplitude((tile.zero,)), weight, lambda a, b: (a + b, a + -b), 0)


def _tabulate(
    tile: Tile,
    step: Record,
    table: State,
    neutral: Amplitude,
    effect: Callable[[Value], Amplitude],
    join: Join,
    lane_bits: int,
) -> None:
    table[0] = neutral
    for butterfly in _butterflies(tile, step, loop):
        table[butterfly.offset] = table[butterfly.offset + butterfly.half] = neutral
    for index in loop(step.first, step.first - step.tabled):
        entry = tile.terms[index].mask >> lane_bits
        table[entry] = join(table[entry], effect(index))[0]
    for butterfly in _butterflies(tile, step, loop):
        lows, highs = butterfly.offset, butterfly.offset + butterfly.half
        low, high = butterfly.low - 1, butterfly.high - 1
        # A table that is smaller than its half repeats, so its entries are overwritten last.
        for entry in loop_back(butterfly.half):
            pair = table[lows + (entry & low)], table[highs + (entry & high)]
            table[lows + entry], table[highs + entry] = join(*pair)


def lookups(step: Record, may_be_pair: bool) -> Iterator[Callable[[Value], list[Value]]]:
    """Write a pass for one table and for a pair, yielding where to find a walk's entry."""
    bits = step.paired
    second = integer(1) << bits

    def in_both(entry: Value) -> list[Value]:
        return [entry & second - 1, second + (entry >> bits)]

    for is_pair in either(bits > 0) if may_be_pair else [False]:
        yield in_both if is_pair else lambda entry: [entry]


def cleared_sums(tile: Tile, step: Record) -> Vectors:
    sums = tile.sums
    for entry in loop(step.entries):
        sums[entry] = 0
    return sums


def tally_sums(tile: Tile, step: Record, factor: Value, lane_bits: int) -> None:
    """Tally each term's signed sum of the table, times `factor`."""
    sums = tile.sums
    if lane_bits:  # no term tells the rows apart, so add them up first
        for block in loop(step.entries >> lane_bits):
            sums[block] = totals([sums[block * LANES + entry] * factor for entry in range(LANES)])
    for butterfly in _butterflies(tile, step, loop_back):
        lows, highs = butterfly.offset, butterfly.offset + butterfly.half
        for entry in loop(butterfly.half):
            a, b = sums[lows + entry], sums[highs + entry]
            sums[lows + entry], sums[highs + entry] = a + b, a - b
        _fold(sums, lows, butterfly.half, butterfly.low)
        _fold(sums, highs, butterfly.half, butterfly.high)
    tallies = tile.tallies
    for index in loop(step.first, step.first - step.tabled):
        mask = tile.terms[index].mask
        tallies[index] = sums[mask >> lane_bits] * (tile.lane_signs(mask) if lane_bits else factor)


def _fold(sums: Vectors, first: Value, entries: Value, wanted: Value) -> None:
    size = Variable(entries)
    for _ in loop_while(lambda: size.value > wanted):
        size.value = half = size.value >> 1
        for entry in loop(first + half, first):
            sums[entry] += sums[entry + half]


def _butterflies(tile: Tile, step: Record, order: Callable[..., Iterator]) -> Iterator[Record]:
    first = step.first_butterfly
    return (tile.butterflies[number] for number in order(first + step.butterflies, first))
