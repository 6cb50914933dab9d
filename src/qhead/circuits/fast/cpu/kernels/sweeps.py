"""RYs. Each is applied as (a, b) -> (a - tan b, b + tan a), one fused multiply-add a number.

The cosine that this leaves out goes into the tile's scale. Backward, the gradient of an RY is the
sum of adjoint[b] state[a] - adjoint[a] state[b], at any point in its sweep.
"""

from collections.abc import Iterable, Iterator
from math import prod

from qhead.circuits.fast.cpu.kernels.language import (
    Record,
    Value,
    Variable,
    choose,
    either,
    integer,
    loop,
    switch,
    when,
)
from qhead.circuits.fast.cpu.kernels.states import State
from qhead.circuits.fast.cpu.kernels.tile import Tile
from qhead.circuits.fast.cpu.layout import RADIX_BITS

# No cosine is under 2**-24 in float32, so a pass that starts above this scale cannot overflow.
SMALLEST_SCALE = 2.0**-20
LOOKAHEAD_BITS = 3


class Group:
    """The RYs of one pass. They mix the corners of a cube, whose edges are their flips."""

    def __init__(self, tile: Tile, step: Record, wires: int, backward: bool, sloped: bool) -> None:
        self.sloped = sloped  # whether the pass's gradients are wanted
        self.terms = [tile.terms[step.first + wire] for wire in range(wires)]
        self.flips = [term.flip * tile.state.stride for term in self.terms]
        angles = [tile.angles[step.first + wire].parts for wire in range(wires)]
        self.cosine = prod((cos for cos, _, _ in angles), start=tile.one)
        self.tangents = [-tan if backward else tan for _, _, tan in angles]
        self.slopes = [Variable(tile.zero) for _ in self.terms]

    def rotate(self, corners: Iterable[Value]) -> list[Value]:
        values = list(corners)
        for wire, tangent in enumerate(self.tangents):
            for low in range(len(values)):
                if (high := low | 1 << wire) != low:
                    a, b = values[low], values[high]
                    values[low], values[high] = a - tangent * b, b + tangent * a
        return values

    def add_slopes(self, state: list[Value], adjoint: Iterable[Value]) -> None:
        for corner, value in enumerate(adjoint):
            for wire, slope in enumerate(self.slopes):
                product = value * state[corner ^ 1 << wire]
                slope.value += product if corner >> wire & 1 else -product


def groups(tile: Tile, step: Record, sizes: Iterable[int], backward: bool) -> Iterator[Group]:
    """Write a pass once for each number of RYs that it may have, with gradients and without."""
    for wires in switch(step.count, sizes):
        for sloped in either(tile.wants(step.uses)) if backward else [False]:
            group = Group(tile, step, wires, backward, sloped)
            yield group
            for wire, slope in enumerate(group.slopes if sloped else []):
                tile.tallies[step.first + wire] = slope.value * tile.squared_scale()
            tile.scale.value *= group.cosine


def cubes(tile: Tile, step: Record, edges: list[Value]) -> Iterator[tuple[list[Value], Value]]:
    """Loop over a pass's turns, yielding the spots that each mixes, and the first one's entry."""
    stride = tile.state.stride
    for turn, corner, entry in tile.walk(step, stride):
        if tile.wide and edges:
            with when(tile.is_cold):
                _prefetch(tile, step, turn, corner, edges)
        yield cube(corner, edges), entry


def _prefetch(tile: Tile, step: Record, turn: Value, corner: Value, edges: list[Value]) -> None:
    """A wide state overflows the cache, and the processor cannot guess the order of the visits."""
    carries, stride = ((turn >> LOOKAHEAD_BITS) + 1).trailing_zeros(), tile.state.stride
    lead = step.steps[carries + LOOKAHEAD_BITS] ^ step.steps[LOOKAHEAD_BITS - 1]
    for spot in cube(corner ^ lead * stride, edges):
        for line in range(0, stride, 2 * tile.lanes):
            tile.state.planes[0].prefetch(spot + line)


def cube(corner: Value, edges: list[Value]) -> list[Value]:
    corners = [corner]
    for edge in edges:
        corners += [other ^ edge for other in corners]
    return corners


def sweep(tile: Tile, step: Record, backward: bool) -> None:
    for group in groups(tile, step, range(1, RADIX_BITS + 1), backward):
        for spots, _ in cubes(tile, step, group.flips):
            # A plane of one state at a time, which is all that the registers hold.
            for state, adjoint in zip(tile.state.planes, tile.adjoint.planes, strict=True):
                values = [state[spot] for spot in spots]
                if group.sloped:
                    group.add_slopes(values, (adjoint[spot] for spot in spots))
                state.store(spots, group.rotate(values))
                if backward:
                    adjoint.store(spots, group.rotate(adjoint[spot] for spot in spots))


def lane_sweep(tile: Tile, step: Record, backward: bool) -> None:
    """An RY whose partners lie in other lanes: of one other vector, or of the same one."""
    for group in groups(tile, step, [1], backward):
        [term], [tangent], [slope] = group.terms, group.tangents, group.slopes
        mask, lane_flip = term.mask * tile.state.stride, term.lane_flip
        for crosses in either(term.flip > 0):
            for spots, _ in cubes(tile, step, group.flips if crosses else []):
                signs = {spot: tile.sign(spot & mask) for spot in spots}
                for state, adjoint in zip(tile.state.planes, tile.adjoint.planes, strict=True):
                    for plane in (state, adjoint) if backward else (state,):
                        partners = [tile.swap_lanes(plane[spot], lane_flip) for spot in spots]
                        for spot, partner in zip(spots, partners[::-1], strict=True):
                            if group.sloped and plane is state:
                                slope.value -= signs[spot] * partner * adjoint[spot]
                            plane[spot] -= signs[spot] * partner * tangent


def realign(tile: Tile, step: Record, backward: bool) -> None:
    for _, spot, flip in tile.walk(step, tile.state.stride):
        for state in _states(tile, backward):
            state.store(spot, tile.swapped(state.load(spot), flip))


def rescale(tile: Tile, step: Record, backward: bool) -> None:
    """Put a small scale back into the pass's block. Other lanes are multiplied by exactly 1."""
    scale = tile.scale.value
    small = scale < SMALLEST_SCALE
    with when(small.any()):
        factor = choose(small, scale, 1)
        for corner in loop(integer(1) << step.edges):
            offset = Variable(integer(0))
            for wire in loop(step.edges):
                offset.value ^= tile.terms[step.first + wire].flip * (corner >> wire & 1)
            for _, index, _ in tile.walk(step):
                for state in _states(tile, backward):
                    state[index ^ offset.value] *= factor
        tile.scale.value = choose(small, tile.one, scale)


def _states(tile: Tile, backward: bool) -> list[State]:
    return [tile.state, tile.adjoint] if backward else [tile.state]
