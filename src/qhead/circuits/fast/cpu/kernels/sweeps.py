"""RYs. Each is applied as (a, b) -> (a - tan b, b + tan a), one fused multiply-add a number.

The cosine that this leaves out goes into the tile's scale. Backward, the gradient of an RY is the
sum of adjoint[b] state[a] - adjoint[a] state[b], at any point in its sweep.
"""

from collections.abc import Iterator

from qhead.circuits.fast.cpu.kernels.language import (
    Array,
    Record,
    Value,
    Variable,
    choose,
    loop,
    when,
)
from qhead.circuits.fast.cpu.kernels.tile import State, Tile, walk
from qhead.circuits.fast.cpu.program import LANE_BITS, RADIX_BITS

# No float32 has a cosine under 2**-30, so a pass that starts above this scale cannot overflow.
SMALLEST_SCALE = 2.0**-20


def sweep(tile: Tile, step: Record, backward: bool) -> None:
    for wires in range(1, RADIX_BITS + 1):
        with when(step.count.equals(wires)):
            _sweep(tile, step, wires, backward)
    _rescale(tile, backward)


def _sweep(tile: Tile, step: Record, wires: int, backward: bool) -> None:
    terms = [tile.terms[step.first + wire] for wire in range(wires)]
    flips = [term.flip * tile.state.stride for term in terms]
    tangents = [_tangent(tile, step.first + wire, backward) for wire in range(wires)]
    slopes = [Variable(tile.zero) for _ in terms]
    for _, corner in walk(step, tile.state.stride):
        spots = [corner]
        for flip in flips:
            spots += [spot ^ flip for spot in spots]
        for state, adjoint in zip(tile.state.planes, tile.adjoint.planes, strict=True):
            values = [state[spot] for spot in spots]
            if backward:
                for corner_number, spot in enumerate(spots):
                    partner = adjoint[spot]
                    for wire, slope in enumerate(slopes):
                        product = partner * values[corner_number ^ 1 << wire]
                        slope.value += product if corner_number >> wire & 1 else -product
            _rotate(state, spots, values, tangents)
            if backward:
                _rotate(adjoint, spots, [adjoint[spot] for spot in spots], tangents)
    if backward:
        for term, slope in zip(terms, slopes, strict=True):
            tile.report(term, slope.value)
    for wire in range(wires):
        tile.scale.value *= tile.angle(step.first + wire)[0]


def _rotate(plane: Array, spots: list[Value], values: list[Value], tangents: list[Value]) -> None:
    for wire, tangent in enumerate(tangents):
        for low, high in _pairs(len(values), wire):
            a, b = values[low], values[high]
            values[low], values[high] = a - tangent * b, b + tangent * a
    for spot, value in zip(spots, values, strict=True):
        plane[spot] = value


def _pairs(corners: int, wire: int) -> Iterator[tuple[int, int]]:
    return ((low, low | 1 << wire) for low in range(corners) if not low >> wire & 1)


def lane_sweep(tile: Tile, step: Record, backward: bool) -> None:
    """An RY whose partners lie in other lanes: of the same vector, or of one other."""
    term = tile.terms[step.first]
    flip, mask, far = term.flip, term.mask, term.flip >> LANE_BITS
    tangent, slope = _tangent(tile, step.first, backward), Variable(tile.zero)
    for paired in (False, True):
        with when(far > 0 if paired else far.equals(0)):
            for _, index in walk(step):
                indices = [index, index ^ far][: 1 + paired]
                signs = [tile.sign(i & mask) for i in indices]
                spots = [i * tile.state.stride for i in indices]
                for state in _states(tile, backward):
                    for plane, adjoint in zip(state.planes, tile.adjoint.planes, strict=True):
                        partners = [tile.swap_lanes(plane[spot], flip) for spot in spots[::-1]]
                        for spot, sign, partner in zip(spots, signs, partners, strict=True):
                            if backward and state is tile.state:
                                slope.value -= sign * partner * adjoint[spot]
                            plane[spot] -= sign * partner * tangent
    if backward:
        tile.report(term, slope.value)
    tile.scale.value *= tile.angle(step.first)[0]
    _rescale(tile, backward)


def realign(tile: Tile, step: Record, backward: bool) -> None:
    for index, flip in walk(step):
        for state in _states(tile, backward):
            for plane in state.planes:
                plane[index * state.stride] = tile.swap_lanes(plane[index * state.stride], flip)


def _tangent(tile: Tile, term: Value, backward: bool) -> Value:
    cos, sin = tile.angle(term)
    return -sin / cos if backward else sin / cos


def _rescale(tile: Tile, backward: bool) -> None:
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
