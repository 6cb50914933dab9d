"""The starting state: a product of separately prepared qubits, or the inputs themselves."""

from functools import partial

from qhead.circuits.fast.cpu.kernels.language import (
    Record,
    Value,
    Variable,
    choose,
    loop,
    loop_back,
    vector,
    when,
)
from qhead.circuits.fast.cpu.kernels.states import AHEAD, Amplitude
from qhead.circuits.fast.cpu.kernels.tile import Tile
from qhead.circuits.fast.cpu.layout import LANE_BITS, LANES, Uses


class Accumulator:
    """An Amplitude that a loop or a branch may change."""

    def __init__(self, initial: Amplitude) -> None:
        self._parts = [Variable(part) for part in initial.parts]

    @property
    def value(self) -> Amplitude:
        return Amplitude(tuple(part.value for part in self._parts))

    @value.setter
    def value(self, amplitude: Amplitude) -> None:
        for variable, part in zip(self._parts, amplitude.parts, strict=True):
            variable.value = part


Qubit = list[Accumulator]  # its amplitudes of |0> and |1>


def ground(tile: Tile, step: Record, backward: bool) -> None:
    if not backward:
        tile.scale.value = tile.one
        tile.state[0] = tile.amplitude(tile.only_lane(0))


def qubit(tile: Tile, step: Record, backward: bool) -> None:
    """Join a qubit as the index's new top bit; backward, split it off again."""
    own = [Accumulator(tile.amplitude(start)) for start in (tile.one, tile.zero)]
    for number in loop(step.count):
        _rotate(tile, step.first + number, own, backward=False)
    low, high = (amplitude.value for amplitude in own)
    first, size = tile.block * step.size, step.flip
    skewed = partial(tile.swapped, flip=step.lane_flip)
    if not backward:
        for index in loop(first + step.size, first):
            tile.state.prefetch(index + size + AHEAD)
            rest = tile.state[index]
            tile.state[index], tile.state[index + size] = rest * low, skewed(rest * high)
        return

    # Contracting the adjoint state with the other qubits leaves this qubit's own adjoint state.
    adjoint = [Accumulator(tile.amplitude(tile.zero)) for _ in own]
    # The others' state is either half over this qubit's amplitude, and the larger divides safely.
    is_low = low.dot(low) > 0.5
    larger = Amplitude(tuple(choose(is_low, *p) for p in zip(low.parts, high.parts, strict=True)))
    inverse = larger.conjugate() * (1 / larger.dot(larger))
    for index in loop(first + step.size, first):
        both = zip(tile.state[index].parts, skewed(tile.state[index + size]).parts, strict=True)
        rest = Amplitude(tuple(choose(is_low, *pair) for pair in both)) * inverse
        halves = tile.adjoint[index], skewed(tile.adjoint[index + size])
        for total, half in zip(adjoint, halves, strict=True):
            total.value = total.value.plus_product(half, rest.conjugate())
        tile.state[index] = rest
        tile.adjoint[index] = (halves[0] * low.conjugate()).plus_product(
            halves[1], high.conjugate()
        )
    for number in loop_back(step.count):
        term = tile.terms[step.first + number]
        (a, b), (adjoint_a, adjoint_b) = ([x.value for x in pair] for pair in (own, adjoint))
        slope = adjoint_b.dot(a) - adjoint_a.dot(b)
        if tile.planes == 2:
            slope = choose(term.flip > 0, slope, adjoint_a.cross(a) - adjoint_b.cross(b))
        tile.tallies[step.first + number] = slope * tile.squared_scale()
        for pair in (own, adjoint):
            _rotate(tile, step.first + number, pair, backward=True)


def _rotate(tile: Tile, term: Value, pair: Qubit, backward: bool) -> None:
    (cos, sin, _), flip = tile.angles[term].parts, tile.terms[term].flip
    sin = -sin if backward else sin
    a, b = pair[0].value, pair[1].value
    with when(flip > 0):
        pair[0].value, pair[1].value = a * cos + b * -sin, b * cos + a * sin
    if tile.planes == 2:
        with when(flip.equals(0)):
            pair[0].value, pair[1].value = a * Amplitude((cos, -sin)), b * Amplitude((cos, sin))


def state(tile: Tile, step: Record, backward: bool) -> None:
    tile.scale.value = tile.one
    for index in loop(step.size):
        real, imaginary = (_stored(tile, index, part) for part in (0, 1))
        tile.state[index] = Amplitude((real, imaginary))


def _stored(tile: Tile, index: Value, part: int) -> Value:
    """One part of a vector of amplitudes, from inputs that hold them as pairs of reals."""
    if not tile.wide:
        return tile.read(tile.inputs, 2 * index + part)
    columns = (2 * (index * LANES + lane) + part for lane in range(LANES))
    return vector([tile.inputs.cell(0, column)[0] for column in columns])


def amplitudes(tile: Tile, step: Record, backward: bool) -> None:
    width = tile.header.input_count
    # Dividing by the largest input first keeps the squares from overflowing or vanishing.
    largest, squares = Variable(tile.zero), Variable(tile.zero)
    for column in loop(width):
        size = tile.read(tile.inputs, column).call("fabs")
        largest.value = choose(size < largest.value, largest.value, size)
    is_empty = largest.value.equals(0)
    divisor = choose(is_empty, tile.one, largest.value)
    for column in loop(width):
        shrunk = tile.read(tile.inputs, column) / divisor
        squares.value += shrunk * shrunk
    length = choose(is_empty, tile.one, squares.value.call("sqrt") * divisor)

    def spot(column: Value) -> Value:
        return (column >> LANE_BITS * tile.wide) * tile.state.stride

    def unit(column: Value) -> Value:
        return tile.read(tile.inputs, column) / length

    def slope(column: Value) -> Value:
        stored = tile.adjoint.planes[0][spot(column)] * tile.only_lane(column)
        return tile.by_row(stored * tile.scale.value * 2)

    if not backward:
        tile.scale.value = tile.one
        for index in loop(step.size):
            tile.state[index] = tile.amplitude(tile.zero)
        tile.state.planes[0][0] = choose(is_empty, tile.only_lane(0), 0)
        for column in loop(width):
            tile.state.planes[0][spot(column)] += unit(column) * tile.only_lane(column)
        return

    with when(tile.wants(Uses.INPUTS)):
        along = Variable(tile.zero)  # the part of the gradient that normalising cancels
        for column in loop(width):
            along.value += unit(column) * slope(column)
        for column in loop(width):
            gradient = (slope(column) - along.value * unit(column)) / length
            tile.add_input_gradient(column, choose(is_empty, tile.zero, gradient))
