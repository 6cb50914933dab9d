"""The two functions that the engine calls: every pass over every tile, forward or backward."""

from collections.abc import Callable, Iterator

from llvmlite import ir

from qhead.circuits.description import FUNCTIONS
from qhead.circuits.fast.cpu.kernels import diagonals, formulas, readouts, starts, sweeps
from qhead.circuits.fast.cpu.kernels.language import (
    Array,
    Record,
    Value,
    function,
    loop,
    loop_back,
    switch,
    when,
)
from qhead.circuits.fast.cpu.kernels.states import State, Vectors
from qhead.circuits.fast.cpu.kernels.tile import Tile
from qhead.circuits.fast.cpu.layout import Kind, Uses, Variant

# The operations of the nodes that rows share, of a row's own, and of those after the readings.
SHARED, BY_ROW, RESULTS = ["weight", *FUNCTIONS], ["input", *FUNCTIONS], ["add", "multiply"]


def write_kernels(variant: Variant) -> ir.Module:
    module = ir.Module()
    for name, body in (("forward", _forward), ("backward", _backward)):
        with function(module, name, 2, variant.lanes) as (header, call):
            body(Tile(header, call, variant))
    return module


def _forward(tile: Tile) -> None:
    header = tile.header
    for tiles in tile.jobs():
        with tile.team.alone():
            _start_job(tile)
        for kept in tiles:
            with tile.team.alone():
                _start_tile(tile)
                _clear(tile.values, header.first_reading, header.first_result)
            _run_parts(tile, kept, backward=False)
            with tile.team.alone():
                for node, readings, index in _kept_readings(tile, kept):
                    readings[index] = tile.values[node]
                formulas.evaluate(
                    tile, header.first_result, header.node_count, [*RESULTS, "output"]
                )


def _backward(tile: Tile) -> None:
    header = tile.header
    for tiles in tile.jobs():
        with tile.team.alone():
            _start_job(tile)
            _clear(tile.slopes, 0, header.first_row_node)
        for kept in tiles:
            with tile.team.alone():
                _start_tile(tile)
                _clear(tile.slopes, header.first_row_node, header.node_count)
                with when(tile.wants(Uses.INPUTS)):
                    _clear(tile.input_gradient.row(0), 0, tile.height * header.input_count)
                for node, readings, index in _kept_readings(tile, kept):
                    tile.values[node] = readings[index]
                results = header.first_result, header.node_count
                formulas.evaluate(tile, *results, RESULTS)
                formulas.differentiate(tile, *results, [*RESULTS, "output"])
            _run_parts(tile, kept, backward=True)
            with tile.team.alone():
                formulas.differentiate(tile, header.first_row_node, header.first_reading, BY_ROW)
        with tile.team.alone(), when(tile.wants(Uses.WEIGHTS)):
            _clear(tile.weight_gradient, 0, header.weight_count)
            formulas.differentiate(tile, 1, header.first_row_node, SHARED)


def _start_job(tile: Tile) -> None:
    """Work out what is the same for every row."""
    tile.values[0] = 0
    formulas.evaluate(tile, 1, tile.header.first_row_node, SHARED)
    formulas.find_angles(tile, by_row=False)
    for number in loop(tile.header.pass_count) if Kind.SHARED_PHASES in _kernels(tile) else []:
        with when(tile.passes[number].kind.equals(Kind.SHARED_PHASES)):
            diagonals.tabulate_shared_phases(tile, tile.passes[number])


def _start_tile(tile: Tile) -> None:
    formulas.evaluate(tile, tile.header.first_row_node, tile.header.first_reading, BY_ROW)
    formulas.find_angles(tile, by_row=True)


def _kept_readings(tile: Tile, kept: Array) -> Iterator[tuple[Value, Vectors, Value]]:
    first, readings = tile.header.first_reading, kept + tile.header.kept_readings * tile.lanes
    for node in loop(tile.header.first_result, first):
        yield node, Vectors(readings), node - first


def _clear(results: Array | Vectors, start: Value | int, stop: Value) -> None:
    for index in loop(stop, start):
        results[index] = 0


def _run_parts(tile: Tile, kept: Array, backward: bool) -> None:
    for index in loop(tile.header.part_count):
        part = tile.parts[index]
        tile.final, tile.size = State(kept + part.offset * tile.lanes, tile.planes), part.size
        if not backward:
            tile.state = tile.final
            for number in loop(part.first_round + part.rounds, part.first_round):
                _run_round(tile, tile.rounds[number], backward)
            continue
        for number in loop_back(part.first_round + part.rounds, part.first_round):
            # The way back ends at the first gate whose gradient is wanted.
            with when(tile.wants(tile.rounds[number].uses)):
                _run_round(tile, tile.rounds[number], backward)


def _run_round(tile: Tile, this: Record, backward: bool) -> None:
    first, kernels = tile.passes[this.first_pass], _kernels(tile, backward)
    tabulators = {Kind.ROW_PHASES: diagonals.tabulate_row_phases} if tile.planes == 2 else {}
    tabulators |= {Kind.READOUT: readouts.tabulate_observable} if backward else {}
    for kind in switch(first.kind, tabulators):
        with tile.team.alone():
            tabulators[kind](tile, first)

    tile.first_term, scale = this.first_term, tile.vectors(tile.header.scale)
    for block in tile.team.deal(this.blocks):
        tile.block = block
        tile.scale.value = scale[0]
        order = loop_back if backward else loop
        for number in order(this.first_pass + this.passes, this.first_pass):
            step = tile.passes[number]
            tile.is_cold = number.equals(this.first_pass + (this.passes - 1) * int(backward))
            for kind in switch(step.kind, kernels):
                kernels[kind](tile, step, backward)
            sweeps.rescale(tile, step, backward)
        tile.team.wait_for_turn()
        _add_tallies(tile, this, backward)
        with when(block.equals(this.blocks - 1)):
            scale[0] = tile.scale.value


def _add_tallies(tile: Tile, this: Record, backward: bool) -> None:
    tallies, totals = tile.tallies, tile.slopes if backward else tile.values
    with when(tile.wants(this.uses) if backward else this.uses & Uses.STATE > 0):
        for index in loop(this.first_term + this.terms, this.first_term):
            term = tile.terms[index]
            if backward:
                with when(tile.wants(term.uses)):
                    totals[term.node] += tallies[index] * tile.factor(term)
            else:
                totals[term.node] += tile.by_row(tallies[index] * tile.factor(term))


def _kernels(tile: Tile, backward: bool = False) -> dict[Kind, Callable[..., None]]:
    kernels: dict[Kind, Callable[[Tile, Record, bool], None]] = {
        Kind.GROUND: starts.ground,
        Kind.QUBIT: starts.qubit,
        Kind.AMPLITUDES: starts.amplitudes,
        Kind.SWEEP: sweeps.sweep,
        Kind.READOUT: readouts.readout,
        Kind.PROJECTION: readouts.projection,
    }
    if not backward:
        kernels[Kind.EXPORT] = readouts.export
    if tile.planes == 2 and not backward:
        kernels[Kind.STATE] = starts.state
    if tile.planes == 2:
        kernels[Kind.ROW_PHASES] = diagonals.row_phases
    if tile.wide:
        kernels[Kind.LANE_SWEEP] = sweeps.lane_sweep
        kernels[Kind.REALIGN] = sweeps.realign
    elif tile.planes == 2:
        kernels[Kind.SHARED_PHASES] = diagonals.shared_phases
    return kernels
