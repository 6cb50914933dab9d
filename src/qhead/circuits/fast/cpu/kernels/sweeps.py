"""RYs. Each is applied as (a, b) -> (a - tan b, b + tan a), one fused multiply-add a number.

The cosine that this leaves out goes into the tile's scale. Backward, the gradient of an RY is the
sum of adjoint[b] state[a] - adjoint[a] state[b], at any point in its sweep.
"""

from collections.abc import Iterable, Iterator

from qhead.circuits.fast.cpu.kernels.language import Record, Value, Variable, choose, loop, when
from qhead.circuits.fast.cpu.kernels.tile import State, Tile, walk
from qhead.circuits.fast.cpu.layout import LANES, RADIX_BITS

# No float32 has a cosine under 2**-30, so a pass that starts above this scale cannot overflow.
SMALLEST_SCALE = 2.0**-20
LOOKAHEAD_BITS = 3


class Group:
    """The RYs of one pass. They mix the corners of a cube, whose edges are their flips."""

    def __init__(self, tile: Tile, step: Record, wires: int, backward: bool) -> None:
        self.terms = [tile.terms[step.first + wire] for wire in range(wires)]
        self.flips = [term.flip * tile.state.stride for term in self.terms]
        self.angles = [tile.angle(step.first + wire) for wire in range(wires)]
        self.tangents = [-sin / cos if backward else sin / cos for cos, sin in self.angles]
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
    """Write a pass once for each number of RYs that it may have."""
    for wires in sizes:
        with when(step.count.equals(wires)):
            group = Group(tile, step, wires, backward)
            yield group
            if backward:
                for term, slope in zip(group.terms, group.slopes, strict=True):
                    tile.report(term, slope.value * tile.squared_scale())
            for cos, _ in group.angles:
                tile.scale.value *= cos


def cubes(tile: Tile, step: Record, edges: list[Value]) -> Iterator[tuple[list[Value], Value]]:
    """Loop over a pass's turns, yielding the spots that each mixes, and the first one's entry."""
    stride = tile.state.stride
    # A wide state overflows the cache, and the processor cannot guess the order of these visits.
    ahead = Variable((step.steps[LOOKAHEAD_BITS] ^ step.steps[LOOKAHEAD_BITS - 1]) * stride)
    for turn, corner, entry in walk(step, stride):
        if tile.wide:
            for spot in cube(ahead.value, edges):
                for line in range(0, stride, 2 * LANES):
                    tile.state.planes[0].prefetch(spot + line)
            ahead.value ^= step.steps[(turn + 1 + 2**LOOKAHEAD_BITS).trailing_zeros()] * stride
        yield cube(corner, edges), entry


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
                if backward:
                    group.add_slopes(values, (adjoint[spot] for spot in spots))
                state.store(spots, group.rotate(values))
                if backward:
                    adjoint.store(spots, group.rotate(adjoint[spot] for spot in spots))


def lane_sweep(tile: Tile, step: Record, backward: bool) -> None:
    """An RY whose partners lie in other lanes: of one other vector, or of the same one."""
    for group in groups(tile, step, [1], backward):
        [term], [tangent], [slope] = group.terms, group.tangents, group.slopes
        mask, lane_flip = term.mask * tile.state.stride, term.lane_flip
        for edges, applies in ((group.flips, term.flip > 0), ([], term.flip.equals(0))):
            with when(applies):
                for spots, _ in cubes(tile, step, edges):
                    signs = {spot: tile.sign(spot & mask) for spot in spots}
                    for state, adjoint in zip(tile.state.planes, tile.adjoint.planes, strict=True):
                        for plane in (state, adjoint) if backward else (state,):
                            partners = [tile.swap_lanes(plane[spot], lane_flip) for spot in spots]
                            for spot, partner in zip(spots, partners[::-1], strict=True):
                                if backward and plane is state:
                                    slope.value -= signs[spot] * partner * adjoint[spot]
                                plane[spot] -= signs[spot] * partner * tangent


def realign(tile: Tile, step: Record, backward: bool) -> None:
    for _, spot, flip in walk(step, tile.state.stride):
        for state in _states(tile, backward):
            for plane in state.planes:
                plane[spot] = tile.swap_lanes(plane[spot], flip)


def rescale(tile: Tile, backward: bool) -> None:
    """Put a small scale back into the states. Other lanes are multiplied by exactly 1."""
    scale = tile.scale.value
    small = scale.call("fabs") < SMALLEST_SCALE
    with when(small.any()):
        factor = choose(small, scale, 1)
        for index in loop(tile.header.size):
            for state in _states(tile, backward):
                state[index] *= factor
        tile.scale.value = choose(small, tile.one, scale)


def _states(tile: Tile, backward: bool) -> list[State]:
    return [tile.state, tile.adjoint] if backward else [tile.state]
