"""What is read from a final state, as `plan.Readout` defines it.

Backward, the adjoint state starts as the final state times the loss's weighted sum of the words.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import add

from qhead.circuits.fast.cpu.kernels import tables
from qhead.circuits.fast.cpu.kernels.language import (
    Record,
    Value,
    Variable,
    choose,
    either,
    loop,
    when,
)
from qhead.circuits.fast.cpu.kernels.states import AHEAD, Amplitude, State
from qhead.circuits.fast.cpu.kernels.tile import Tile
from qhead.circuits.fast.cpu.layout import LANES


def tabulate_observable(tile: Tile, step: Record) -> None:
    tables.tabulate_observable(tile, step, _observable(tile))


def readout(tile: Tile, step: Record, backward: bool) -> None:
    final = tile.final
    if not backward:
        sums = tables.cleared_sums(tile, step)
        for partner in _partners(tile, step):
            for index, entries in _visits(tile, step):
                overlap = partner(index).dot(final[index])
                for entry in entries:
                    sums[entry] += overlap
        tables.tally_sums(tile, step, tile.squared_scale(), 0)
        final[tile.size] = tile.amplitude(tile.scale.value)
        return

    table = _observable(tile)
    tile.scale.value = final[tile.size].parts[0]
    for starts in either(step.is_last > 0):
        for partner in _partners(tile, step):
            for index, entries in _visits(tile, step):
                final.prefetch(index + AHEAD)
                share = partner(index) * reduce(add, map(table.__getitem__, entries))
                if starts:
                    tile.state[index] = final[index]
                tile.adjoint[index] = share if starts else tile.adjoint[index] + share


def projection(tile: Tile, step: Record, backward: bool) -> None:
    kept = Variable(tile.zero if tile.wide else tile.one)
    for lane in loop(LANES) if tile.wide else []:
        with when(step.kept_lanes >> lane & 1 > 0):
            kept.value += tile.only_lane(lane)
    tallies = tile.tallies
    for partner in _partners(tile, step):
        for number in loop(step.first + step.count, step.first):
            term, total = tile.terms[number], Variable(tile.zero)
            weight = tile.slopes[term.node] * tile.factor(term)
            for _, move, lane_move in tile.walk(step):
                index = move ^ term.flip
                lanes = tile.swap_lanes(kept.value, lane_move ^ term.lane_flip)
                share = partner(index) * (lanes * tile.sign(index & term.mask))
                if backward:
                    tile.adjoint[index] += share * weight
                else:
                    total.value += share.dot(tile.final[index])
            tallies[number] = total.value * tile.squared_scale()


def export(tile: Tile, step: Record, backward: bool) -> None:
    """Each row's amplitudes in the order of the basis states, as pairs of reals."""
    state, flip, lane_flip = tile.final, step.flip * tile.final.stride, step.lane_flip
    for row in loop(tile.height):
        scale, pairs = tile.scale.value.lane(row), tile.outputs.row(row)
        for turn, spot, lane in tile.walk(step, state.stride):
            number = (spot ^ flip) + (lane ^ lane_flip if tile.wide else row)
            parts = [plane.numbers[number] * scale for plane in state.planes]
            pairs[2 * turn], pairs[2 * turn + 1] = parts[0], parts[1] if tile.planes == 2 else 0


def _visits(tile: Tile, step: Record) -> Iterator[tuple[Value, list[Value]]]:
    for find in tables.lookups(step, may_be_pair=True):
        for _, index, entry in tile.walk(step):
            yield index, find(entry)


def _partners(tile: Tile, step: Record) -> Iterator[Callable[[Value], Amplitude]]:
    """Write a pass twice: for words that flip nothing, and for the rest.

    The partner of an index is what the words bring to it, but for their signs.
    """
    flip, lane_flip, is_imaginary = step.flip, step.lane_flip, step.imaginary > 0

    def flipped(index: Value) -> Amplitude:
        parts = tile.swapped(tile.final[index ^ flip], lane_flip).parts
        times_i = (-parts[1], parts[0]) if tile.planes == 2 else (tile.zero,)
        return Amplitude(tuple(choose(is_imaginary, *p) for p in zip(times_i, parts, strict=True)))

    for flips in either(flip + lane_flip > 0):
        yield flipped if flips else tile.final.__getitem__


def _observable(tile: Tile) -> State:
    return State(tile.workspace(tile.header.phases), 1)
