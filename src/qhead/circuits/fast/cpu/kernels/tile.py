"""What every kernel sees: one tile of rows, its states, and its angles."""

from collections.abc import Iterator
from dataclasses import dataclass

from llvmlite import ir

from qhead.circuits.fast.bits import parity
from qhead.circuits.fast.cpu.kernels.language import (
    LANE,
    Array,
    Record,
    Value,
    Variable,
    choose,
    constant,
    integer,
    loop,
    table,
    vector,
    when,
)
from qhead.circuits.fast.cpu.layout import HEADER, LANES, PASS, TERM, Source


@dataclass(frozen=True)
class Amplitude:
    """A vector of real numbers, or of complex ones: one part for each plane."""

    parts: tuple[Value, ...]

    def __add__(self, other: "Amplitude") -> "Amplitude":
        return Amplitude(tuple(a + b for a, b in zip(self.parts, other.parts, strict=True)))

    def __mul__(self, other: "Amplitude | Value") -> "Amplitude":
        if isinstance(other, Value):
            return Amplitude(tuple(part * other for part in self.parts))
        if len(other.parts) == 1:
            return self * other.parts[0]
        (a, b), (c, d) = self.parts, other.parts
        return Amplitude((a * c - b * d, a * d + b * c))

    def conjugate(self) -> "Amplitude":
        return Amplitude((self.parts[0], *(-part for part in self.parts[1:])))

    def dot(self, other: "Amplitude") -> Value:
        """The real part of conj(self) * other."""
        return (self.conjugate() * other).parts[0]

    def cross(self, other: "Amplitude") -> Value:
        """The imaginary part of conj(self) * other."""
        return (self.conjugate() * other).parts[1]


class State:
    """Amplitudes in memory, each with its planes `spacing` vectors apart."""

    def __init__(self, memory: Array, planes: int, spacing: int = 1) -> None:
        self.planes = [memory.vectors + plane * spacing * LANES for plane in range(planes)]
        self.stride = spacing * planes * LANES

    def __getitem__(self, index: Value | int) -> Amplitude:
        return self.load(index * self.stride)

    def __setitem__(self, index: Value | int, amplitude: Amplitude) -> None:
        self.store(index * self.stride, amplitude)

    def load(self, spot: Value | int) -> Amplitude:
        """A spot is an index times the stride."""
        return Amplitude(tuple(plane[spot] for plane in self.planes))

    def store(self, spot: Value | int, amplitude: Amplitude) -> None:
        for plane, part in zip(self.planes, amplitude.parts, strict=True):
            plane[spot] = part


class Tile:
    def __init__(self, arguments: list[ir.Value], real: ir.Type, planes: int, wide: bool) -> None:
        self.real, self.planes, self.wide = real, planes, wide
        self.header, self.passes, self.terms = map(Record, arguments[:3], (HEADER, PASS, TERM))
        # Backward, `outputs` holds the gradient of the loss with respect to them.
        self.workspace, self.kept, self.weights, self.inputs, self.outputs = (
            Array(pointer, real) for pointer in arguments[3:8]
        )
        self.weight_gradient, self.input_gradient = (Array(p, real) for p in arguments[8:10])
        self.rows, self.kept_stride = map(Value, arguments[10:])

        self.zero, self.one = (constant(ir.VectorType(real, LANES), n) for n in (0, 1))
        # Backward, a vector of the state shares a cache line with its match in the adjoint state.
        self.state = State(self.workspace, planes, spacing=2)
        self.adjoint = State(self.workspace + LANES, planes, spacing=2)
        # The true states are the stored ones times this, since an RY leaves out its cosine.
        self.scale = Variable(self.one)
        self._angles = State(self.workspace + self.header.angles, 2)
        pairs = [(a, b) for a in range(LANES) for b in range(LANES)]
        self._signs = table(real, [1 - 2 * parity(a & b) for a, b in pairs])
        self._units = table(real, [int(a == b) for a, b in pairs]).vectors
        self._prefixes = table(real, [int(a >= b) for a, b in pairs]).vectors
        self._swaps = table(LANE, [a ^ b for a, b in pairs]).vectors

    def each(self) -> Iterator[State]:
        """Loop over the tiles, yielding where each one's final state is kept."""
        height = 1 if self.wide else LANES
        for number in loop((self.rows + (height - 1)) / height):
            self._first = number * height
            left = self.rows - self._first
            self._height = choose(left < height, left, height)
            self.scale.value = self.one
            self.find_angles(Source.INPUT)
            yield State(self.kept + number * self.kept_stride, self.planes)

    def amplitude(self, real: Value) -> Amplitude:
        return Amplitude((real, self.zero)[: self.planes])

    def sign(self, bits: Value) -> Value:
        """-1 in every lane if `bits` has odd parity, else 1."""
        return self._signs[(bits.call("ctpop") & 1) + LANES].spread()

    def lane_signs(self, mask: Value) -> Value:
        return self._signs.vectors[(mask & LANES - 1) * LANES]

    def only_lane(self, index: Value | int) -> Value:
        """1 in the lanes that hold a basis state, and 0 elsewhere."""
        return self._units[(index & LANES - 1) * LANES] if self.wide else self.one

    def swap_lanes(self, values: Value, flip: Value) -> Value:
        """Lane i takes lane `i ^ flip`."""
        sources = self._swaps[(flip & LANES - 1) * LANES]
        return vector([values.lane(sources.lane(lane)) for lane in range(LANES)])

    def by_row(self, values: Value) -> Value:
        """Sum the lanes that belong to the same row."""
        return values.total().spread() if self.wide else values

    def read(self, matrix: Array, width: Value, column: Value) -> Value:
        """A column of the tile's rows. Lanes past its last row repeat that row."""
        last = self._height - 1
        rows = [self._first + choose(last < lane, last, lane) for lane in range(LANES)]
        return vector([matrix[row * width + column] for row in rows])

    def add(self, matrix: Array, width: Value, column: Value, values: Value) -> None:
        for lane in loop(self._height):
            matrix[(self._first + lane) * width + column] += values.lane(lane)

    def find_angles(self, *sources: Source) -> None:
        for index in loop(self.header.terms):
            term = self.terms[index]
            for source in sources:
                with when(term.source.equals(source)):
                    cos, sin = self._cos_and_sin(term, source)
                    self._angles[index] = Amplitude((cos, sin * self.lane_signs(term.lanes)))

    def _cos_and_sin(self, term: Record, source: Source) -> tuple[Value, Value]:
        angle, scale = term.offset.to(self.real), term.scale.to(self.real)
        if source == Source.INPUT:
            column = self.read(self.inputs, self.header.inputs, term.column)
            half = (column * scale.spread() + angle.spread()) * 0.5
            return half.call("cos"), half.call("sin")
        if source == Source.WEIGHT:
            angle += self.weights[term.column] * scale
        return (angle * 0.5).call("cos").spread(), (angle * 0.5).call("sin").spread()

    def angle(self, index: Value) -> tuple[Value, ...]:
        """The cosine and sine of half a term's angle."""
        return self._angles[index].parts

    def upstream(self, term: Record) -> Value:
        """How much the loss cares for a wire's Z: nothing in the lanes past the last row."""
        live = self.one if self.wide else self._prefixes[(self._height - 1) * LANES]
        column = self.read(self.outputs, self.header.qubits, term.column)
        return column * live * self._factor(term)

    def squared_scale(self) -> Value:
        """What makes a product of two stored amplitudes true."""
        return self.scale.value * self.scale.value

    def report(self, term: Record, measured: Value) -> None:
        """Add to the output or the gradient that a term belongs to."""
        measured *= self._factor(term)
        with when(term.source.equals(Source.WEIGHT)):
            self.weight_gradient[term.column] += measured.total()
        with when(term.source.equals(Source.INPUT)):
            self.add(self.input_gradient, self.header.inputs, term.column, self.by_row(measured))
        with when(term.source.equals(Source.OUTPUT)):
            self.add(self.outputs, self.header.qubits, term.column, self.by_row(measured))

    def _factor(self, term: Record) -> Value:
        return term.scale.to(self.real).spread() * self.lane_signs(term.lanes)


def walk(step: Record, stride: int = 1) -> Iterator[tuple[Value, Value, Value]]:
    """Loop over a pass's turns, yielding each with its index times `stride`, and its entry."""
    spot, entry = Variable(integer(0)), Variable(integer(0))
    for turn in loop(step.size):
        yield turn, spot.value, entry.value
        carries = (turn + 1).trailing_zeros()
        spot.value ^= step.steps[carries] * stride
        entry.value ^= step.lookups[carries]
