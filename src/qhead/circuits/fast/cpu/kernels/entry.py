"""The two functions that the engine calls: every pass over every tile, forward or backward."""

from collections.abc import Callable

from llvmlite import ir

from qhead.circuits.fast.cpu.kernels import diagonals, starts, sweeps
from qhead.circuits.fast.cpu.kernels.language import (
    INTEGER,
    POINTER,
    Array,
    Record,
    Value,
    function,
    loop,
    loop_back,
    when,
)
from qhead.circuits.fast.cpu.kernels.tile import Tile
from qhead.circuits.fast.cpu.layout import Kind, Source


def write_kernels(itemsize: int, planes: int, wide: bool) -> ir.Module:
    module, real = ir.Module(), {4: ir.FloatType(), 8: ir.DoubleType()}[itemsize]
    for name, body in (("forward", _forward), ("backward", _backward)):
        with function(module, name, [POINTER] * 10 + [INTEGER] * 2) as arguments:
            tile = Tile(arguments, real, planes, wide)
            _share(tile)
            body(tile)
    return module


def _share(tile: Tile) -> None:
    """Work out what is the same for every row."""
    tile.find_angles(Source.CONSTANT, Source.WEIGHT)
    for number in loop(tile.header.passes):
        with when(tile.passes[number].kind.equals(Kind.SHARED_PHASES)):
            diagonals.tabulate_shared_phases(tile, tile.passes[number])


def _clear(results: Array, count: Value) -> None:
    """Passes add to the results. Asking torch for zeros would cost more than a small circuit."""
    for index in loop(count):
        results[index] = 0


def _forward(tile: Tile) -> None:
    _clear(tile.outputs, tile.rows * tile.header.qubits)
    for kept in tile.each():
        tile.state = kept
        for number in loop(tile.header.passes):
            step = tile.passes[number]
            _run(tile, step, backward=False)
            with when(step.kind.equals(Kind.READOUT)):
                diagonals.measure(tile, step)
        tile.state[tile.header.size] = tile.amplitude(tile.scale.value)


def _backward(tile: Tile) -> None:
    _clear(tile.weight_gradient, tile.header.weights)
    _clear(tile.input_gradient, tile.rows * tile.header.inputs)
    for final in tile.each():
        tile.scale.value = final[tile.header.size].parts[0]
        for number in loop_back(tile.header.passes):
            step = tile.passes[number]
            with when(step.kind.equals(Kind.READOUT)):
                diagonals.seed_adjoint(tile, step, final, number.equals(tile.header.passes - 1))
            _run(tile, step, backward=True)


def _run(tile: Tile, step: Record, backward: bool) -> None:
    kernels: dict[Kind, Callable[[Tile, Record, bool], None]] = {
        Kind.GROUND: starts.ground,
        Kind.QUBIT: starts.qubit,
        Kind.AMPLITUDES: starts.amplitudes,
        Kind.SWEEP: sweeps.sweep,
    }
    if tile.planes == 2:
        kernels[Kind.ROW_PHASES] = diagonals.row_phases
    if tile.wide:
        kernels[Kind.LANE_SWEEP] = sweeps.lane_sweep
        kernels[Kind.REALIGN] = sweeps.realign
    elif tile.planes == 2:
        kernels[Kind.SHARED_PHASES] = diagonals.shared_phases
    for kind, kernel in kernels.items():
        with when(step.kind.equals(kind)):
            kernel(tile, step, backward)
    sweeps.rescale(tile, backward)
