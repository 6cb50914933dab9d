"""What every kernel sees: one tile of rows, its states, and its angles."""

from collections.abc import Iterator

from llvmlite import ir

from qhead.circuits.fast.bits import parity
from qhead.circuits.fast.cpu import layout
from qhead.circuits.fast.cpu.kernels.language import (
    INTEGER,
    LANE,
    Array,
    Record,
    Value,
    Variable,
    choose,
    constant,
    integer,
    loop,
    loop_while,
    table,
    vector,
)
from qhead.circuits.fast.cpu.kernels.states import Amplitude, State, Vectors
from qhead.circuits.fast.cpu.kernels.team import Solo, Team
from qhead.circuits.fast.cpu.layout import LANES, Uses, Variant


class Matrix:
    """One run's numbers, from some row on."""

    def __init__(self, memory: Array, row_stride: Value, column_stride: Value | int) -> None:
        self._memory, self._row_stride, self._column_stride = memory, row_stride, column_stride

    def row(self, row: Value | int) -> Array:
        return self._memory + row * self._row_stride

    def cell(self, row: Value | int, column: Value) -> Array:
        return self.row(row) + column * self._column_stride


class Tile:
    # Set by the loops that the kernels are written inside.
    weights: Matrix
    inputs: Matrix
    outputs: Matrix
    weight_gradient: Array
    input_gradient: Matrix
    height: Value  # rows in the tile
    final: State  # where the part's final state is kept
    size: Value  # of that state
    block: Value  # of the state, that the pass is on
    is_cold: Value  # whether the pass is the first to meet the block
    first_term: Value  # of the round

    def __init__(self, header: ir.Value, call: ir.Value, variant: Variant) -> None:
        itemsize, self.planes, self.wide, self.lanes = variant
        self.real = real = {4: ir.FloatType(), 8: ir.DoubleType()}[itemsize]
        self.header, self.call = Record(header, layout.HEADER), Record(call, layout.CALL)
        self.nodes = Record.at(self.header.nodes, layout.NODE)
        self.terms = Record.at(self.header.terms, layout.TERM)
        self.butterflies = Record.at(self.header.butterflies, layout.BUTTERFLY)
        self.passes = Record.at(self.header.passes, layout.PASS)
        self.rounds = Record.at(self.header.rounds, layout.ROUND)
        self.parts = Record.at(self.header.parts, layout.PART)
        by_weight = choose(self.call.weight_gradient.equals(0), integer(0), Uses.WEIGHTS.value)
        by_input = choose(self.call.input_gradient.equals(0), integer(0), Uses.INPUTS.value)
        self.wanted = by_weight + by_input  # the Uses whose gradients were asked for
        tickets = Array.at(self.call.tickets, INTEGER)
        self.team = Team(tickets, is_helper=self.call.thread > 0) if self.wide else Solo()

        self.zero, self.one = (constant(ir.VectorType(real, self.lanes), n) for n in (0, 1))
        # Backward, a vector of the state shares a cache line with its match in the adjoint state.
        self.state = State(self.workspace(0), self.planes, spacing=2)
        self.adjoint = State(self.workspace(1), self.planes, spacing=2)
        # The true states are the stored ones times this, since an RY leaves out its cosine.
        self.scale = Variable(self.one)

        rows, lanes = range(LANES), range(self.lanes)
        self._signs = table(real, [1 - 2 * parity(a & b) for a in rows for b in lanes])
        self._units = table(real, [int(a == b) for a in rows for b in lanes]).vectors
        self._swaps = table(LANE, [a ^ b for a in rows for b in lanes]).vectors
        self._prefixes = table(real, [int(a >= b) for a in lanes for b in lanes]).vectors

    def workspace(self, offset: Value | int) -> Array:
        return Array.at(self.call.workspace, self.real) + offset * self.lanes

    def vectors(self, offset: Value) -> Vectors:
        return Vectors(self.workspace(offset))

    @property
    def values(self) -> Vectors:
        """Of each node."""
        return self.vectors(self.header.values)

    @property
    def slopes(self) -> Vectors:
        """The gradient of the loss by each node. Lanes that share a value each hold a part."""
        return self.vectors(self.header.slopes)

    @property
    def angles(self) -> State:
        """The cosine, sine and tangent of half of each term's angle."""
        return State(self.workspace(self.header.angles), 3)

    @property
    def sums(self) -> Vectors:
        return self.vectors(self._own)

    @property
    def tallies(self) -> Vectors:
        """What the block adds to each term's reading or slope."""
        return self.vectors(self._own + self.header.tallies - self.first_term)

    @property
    def _own(self) -> Value:
        return self.header.own + self.call.thread * self.header.own_size

    def jobs(self) -> Iterator[Iterator[Array]]:
        """Loop over the jobs. Each is a loop over its tiles, giving where their states are kept."""
        call = self.call
        for job in loop(call.last_job, call.first_job):
            run = job / call.pieces
            piece = job - run * call.pieces
            self.weights = self._matrix(call.weights, run, 0)
            offset = (piece * call.runs + run) * self.header.weight_count
            self.weight_gradient = Array.at(call.weight_gradient, self.real) + offset
            kept = Array.at(call.kept, self.real) + job * call.job_stride
            yield self._tiles(run, piece * call.piece, kept)

    def _tiles(self, run: Value, start: Value, kept: Array) -> Iterator[Array]:
        call, height, width = self.call, 1 if self.wide else self.lanes, self.header.input_count
        rows = _least(call.rows - start, call.piece)
        for number in loop((rows + (height - 1)) / height):
            first, self.height = start + number * height, _least(rows - number * height, height)
            self.inputs = self._matrix(call.inputs, run, first)
            self.outputs = self._matrix(call.outputs, run, first)
            gradients = Array.at(call.input_gradient, self.real)
            self.input_gradient = Matrix(gradients + (run * call.rows + first) * width, width, 1)
            yield kept + number * call.tile_stride

    def _matrix(self, tensor: Record, run: Value, row: Value | int) -> Matrix:
        memory = Array.at(tensor.address, self.real) + (run * tensor.run + row * tensor.row)
        return Matrix(memory, tensor.row, tensor.column)

    def wants(self, uses: Value | int) -> Value:
        """Whether any gradient that was asked for passes through what has these `uses`."""
        return self.wanted & uses > 0

    def amplitude(self, real: Value) -> Amplitude:
        return Amplitude((real, self.zero)[: self.planes])

    def sign(self, bits: Value) -> Value:
        """-1 in every lane if `bits` has odd parity, else 1."""
        return self._signs[(bits.call("ctpop") & 1) + self.lanes].spread()

    def lane_signs(self, mask: Value) -> Value:
        return self._signs.vectors[(mask & LANES - 1) * self.lanes]

    def only_lane(self, index: Value | int) -> Value:
        """1 in the lanes that hold a basis state, and 0 elsewhere."""
        return self._units[(index & LANES - 1) * self.lanes] if self.wide else self.one

    def live_lanes(self) -> Value:
        """0 in the lanes past the last row, and 1 elsewhere."""
        return self.one if self.wide else self._prefixes[(self.height - 1) * self.lanes]

    def swap_lanes(self, values: Value, flip: Value) -> Value:
        """Lane i takes lane `i ^ flip`."""
        if not self.wide:
            return values
        sources = self._swaps[flip * self.lanes]
        return vector([values.lane(sources.lane(lane)) for lane in range(self.lanes)])

    def swapped(self, amplitude: Amplitude, flip: Value) -> Amplitude:
        return Amplitude(tuple(self.swap_lanes(part, flip) for part in amplitude.parts))

    def by_row(self, values: Value) -> Value:
        """Sum the lanes that belong to the same row."""
        return values.total().spread() if self.wide else values

    def read(self, matrix: Matrix, column: Value) -> Value:
        """A column of the tile's rows. Lanes past its last row repeat that row."""
        if self.wide:
            return matrix.cell(0, column)[0].spread()
        rows = [_least(self.height - 1, lane) for lane in range(self.lanes)]
        return vector([matrix.cell(row, column)[0] for row in rows])

    def write(self, matrix: Matrix, column: Value, values: Value) -> None:
        for row in loop(self.height):
            matrix.cell(row, column)[0] = values.lane(row)

    def add_input_gradient(self, column: Value, values: Value) -> None:
        for row in loop(self.height):
            self.input_gradient.cell(row, column)[0] += values.lane(row)

    def factor(self, term: Record) -> Value:
        """How a term's angle, or a sum that is read for it, counts toward its node."""
        scale = term.scale.to(self.real).spread()
        return scale * self.lane_signs(term.lanes) if self.wide else scale

    def squared_scale(self) -> Value:
        """What makes a product of two stored amplitudes true."""
        return self.scale.value * self.scale.value

    def walk(self, step: Record, stride: int = 1) -> Iterator[tuple[Value, Value, Value]]:
        """Loop over a block's turns, yielding each with its index times `stride`, and its entry."""
        spot, entry, first = Variable(integer(0)), Variable(integer(0)), self.block * step.size
        # The steps that add up to a turn's index are the bits of its Gray code.
        moves = Variable(first ^ first >> 1)
        for _ in loop_while(lambda: moves.value > 0):
            spot.value ^= step.steps[moves.value.trailing_zeros()] * stride
            entry.value ^= step.lookups[moves.value.trailing_zeros()]
            moves.value &= moves.value - 1
        for turn in loop(step.size):
            yield turn, spot.value, entry.value
            carries = (turn + 1).trailing_zeros()
            spot.value ^= step.steps[carries] * stride
            entry.value ^= step.lookups[carries]


def _least(a: Value, b: Value | int) -> Value:
    return choose(a < b, a, b)
