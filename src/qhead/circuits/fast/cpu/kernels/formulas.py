"""The nodes: inputs, weights, formulas of those, and outputs. And from them, each term's angle."""

from collections.abc import Callable
from math import factorial, pi, tau

from llvmlite import ir

from qhead.circuits.fast.cpu.kernels.language import (
    Record,
    Value,
    Variable,
    call_library,
    choose,
    lane_count,
    loop,
    loop_back,
    switch,
    when,
)
from qhead.circuits.fast.cpu.kernels.states import Amplitude
from qhead.circuits.fast.cpu.kernels.tile import Tile
from qhead.circuits.fast.cpu.layout import OPERATIONS, Uses


def _library(name: str) -> Callable[..., Value]:
    def by_lane(*arguments: Value) -> Value:
        result = Variable(arguments[0])
        for lane in loop(lane_count()):
            number = call_library(name, *(argument.lane(lane) for argument in arguments))
            result.value = result.value.with_lane(lane, number)
        return result.value

    return by_lane


sin, cos, log, power, fmod = map(_library, ("sin", "cos", "log", "pow", "fmod"))


def _sign(a: Value) -> Value:
    return choose(a > 0, a.like(1), choose(a < 0, a.like(-1), 0))


def _remainder(a: Value, b: Value) -> Value:
    rest = fmod(a, b)
    return choose(_sign(rest) * b < 0, rest + b, rest)


def _lesser_slopes(a: Value, b: Value) -> tuple[Value, Value]:
    return (1 + _sign(b - a)) * 0.5, (1 + _sign(a - b)) * 0.5


def _power_slopes(a: Value, b: Value, y: Value) -> tuple[Value, Value]:
    zero = a.like(0)
    return choose(b.equals(0), zero, b * power(a, b - 1)), choose(a.equals(0), zero, y * log(a))


# Each function, and its slope by each argument given the result y. At kinks they follow torch.
# `a.equals(a)` is false for NaN, which must not get lost in a comparison.
UNARY: dict[str, tuple[Callable[..., Value], Callable[..., Value]]] = {
    "sin": (sin, lambda a, y: cos(a)),
    "cos": (cos, lambda a, y: -sin(a)),
    "tan": (_library("tan"), lambda a, y: 1 + y * y),
    "arcsin": (_library("asin"), lambda a, y: 1 / (1 - a * a).call("sqrt")),
    "arccos": (_library("acos"), lambda a, y: -1 / (1 - a * a).call("sqrt")),
    "arctan": (_library("atan"), lambda a, y: 1 / (1 + a * a)),
    "exp": (_library("exp"), lambda a, y: y),
    "log": (log, lambda a, y: 1 / a),
    "log1p": (_library("log1p"), lambda a, y: 1 / (1 + a)),
    "sqrt": (lambda a: a.call("sqrt"), lambda a, y: 0.5 / y),
    "tanh": (_library("tanh"), lambda a, y: 1 - y * y),
    "absolute": (lambda a: a.call("fabs"), lambda a, y: _sign(a)),
    "sign": (lambda a: choose(a.equals(a), _sign(a), a), lambda a, y: a.like(0)),
}
BINARY: dict[str, tuple[Callable[..., Value], Callable[..., tuple]]] = {
    "add": (lambda a, b: a + b, lambda a, b, y: (1, 1)),
    "multiply": (lambda a, b: a * b, lambda a, b, y: (b, a)),
    "divide": (lambda a, b: a / b, lambda a, b, y: (1 / b, -y / b)),
    "remainder": (_remainder, lambda a, b, y: (1, ((y - a) / b).call("rint"))),
    "minimum": (
        lambda a, b: choose(a.equals(a), choose(a < b, a, b), a),
        lambda a, b, y: _lesser_slopes(a, b),
    ),
    "maximum": (
        lambda a, b: choose(a.equals(a), choose(a > b, a, b), a),
        lambda a, b, y: _lesser_slopes(b, a),
    ),
    "arctan2": (_library("atan2"), lambda a, b, y: (b / (a * a + b * b), -a / (a * a + b * b))),
    "power": (power, _power_slopes),
}


def evaluate(tile: Tile, start: Value | int, stop: Value, kinds: list[str]) -> None:
    """Work out a run of nodes, whose operations are among `kinds`."""
    values = tile.values
    for number in loop(stop, start):
        node = tile.nodes[number]
        a, b = _operand(tile, node.left), _operand(tile, node.right)
        for case in switch(node.operation, map(OPERATIONS.index, kinds)):
            match OPERATIONS[case]:
                case "weight":
                    values[number] = tile.weights.cell(0, node.column)[0].spread()
                case "input":
                    values[number] = tile.read(tile.inputs, node.column)
                case "output":
                    tile.write(tile.outputs, node.column, a)
                case name:
                    values[number] = UNARY[name][0](a) if name in UNARY else BINARY[name][0](a, b)


def differentiate(tile: Tile, start: Value | int, stop: Value, kinds: list[str]) -> None:
    """Hand each node's slope back to its arguments, or to the gradient that it belongs to."""
    slopes = tile.slopes
    for number in loop_back(stop, start):
        node, slope, y = tile.nodes[number], slopes[number], tile.values[number]
        with when((tile.wanted + Uses.STATE) & node.uses > 0):
            a, b = _operand(tile, node.left), _operand(tile, node.right)
            for case in switch(node.operation, map(OPERATIONS.index, kinds)):
                shares: list[Value] = []
                match OPERATIONS[case]:
                    case "weight":
                        tile.weight_gradient[node.column] = slope.total()
                    case "input":
                        tile.add_input_gradient(node.column, tile.by_row(slope))
                    case "output":
                        shares = [tile.read(tile.outputs, node.column) * tile.live_lanes()]
                    case name if name in UNARY:
                        shares = [slope * UNARY[name][1](a, y)]
                    case name:
                        shares = [slope * partial for partial in BINARY[name][1](a, b, y)]
                for operand, share in zip((node.left, node.right), shares, strict=False):
                    slopes[operand.node] += share * operand.scale.to(tile.real).spread()


def find_angles(tile: Tile, *, by_row: bool) -> None:
    """Those that differ from row to row, or those that do not."""
    angles = tile.angles
    for index in loop(tile.header.term_count):
        term = tile.terms[index]
        with when(term.uses & Uses.INPUTS > 0 if by_row else term.uses < Uses.INPUTS):
            cos, sin = _half_angle(_operand(tile, term), tile.real)
            sin = sin * tile.lane_signs(term.lanes) if tile.wide else sin
            angles[index] = Amplitude((cos, sin, sin / cos))


def _operand(tile: Tile, operand: Record) -> Value:
    scale, offset = (number.to(tile.real).spread() for number in (operand.scale, operand.offset))
    return tile.values[operand.node] * scale + offset


def _half_angle(angle: Value, real: ir.Type) -> tuple[Value, Value]:
    """Its cosine and sine, for all the lanes at once.

    A whole turn changes only the sign of the state, so the half angle is brought within a quarter
    turn of zero. There Taylor's series is short, and the cosine is kept just above zero.
    """
    turns = angle.to(ir.DoubleType()) * (1 / tau)
    half = ((turns - turns.call("rint")) * pi).to(real)
    degree, least = (12, 2.0**-24) if isinstance(real, ir.FloatType) else (20, 2.0**-53)

    def series(first: int) -> Value:
        coefficients = [(-1) ** (k // 2) / factorial(k + first) for k in range(0, degree + 1, 2)]
        total = half.like(coefficients.pop())
        for coefficient in reversed(coefficients):
            total = total * square + coefficient
        return total

    square = half * half
    cos = series(0)
    return choose(cos < least, cos.like(least), cos), series(1) * half
