"""Finds the row and the weights that a PennyLane function takes, by trying the usual ones."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from math import inf, prod
from typing import Any

import numpy as np

from qhead.base.errors import QheadError
from qhead.circuits.description import Circuit
from qhead.circuits.own.function import Layout, OwnFunction, shots_of
from qhead.circuits.own.recording import Recording, TraceError, record
from qhead.circuits.own.request import Request
from qhead.circuits.own.symbols import Untraceable
from qhead.circuits.own.verify import verify

# An axis longer than any ansatz needs is offered, then cut down to what the function used.
AMPLE = 17
WIDEST_AMPLITUDES = 12  # qubits; a longer row must be stated
GIVE_A_SHAPE = "If it needs another shape, set weight_shape."
GIVE_EACH_A_SHAPE = "For several arrays, or a dictionary, that is {name: shape, ...}."
# What a function raises when an array has the wrong length.
MISFITS = (IndexError, ValueError, AssertionError, RuntimeError)


def trace(source: Callable[..., Any], request: Request) -> Circuit:
    """The function as a circuit, checked against the function itself."""
    own = OwnFunction(source, request)
    try:
        recording = _natural(own)
    except QheadError as error:
        if not own.guessed:
            raise
        try:
            return trace(source, request._replace(input_argument=()))
        except QheadError:
            raise error from None
    if request.observables is not None:
        raise own.fault("returns its own measurements. Set observables to null.")
    assert request.execution
    if (shots := shots_of(source)) and not request.execution.shots:
        raise own.fault(f"is a QNode with {shots} shots. Set shots, or take them off the QNode.")
    try:
        request.execution.require_support(recording.circuit)
    except QheadError as error:
        raise QheadError(f"{own.place}: {error}") from None
    verify(own, recording)
    return recording.circuit


def at_width(own: OwnFunction, width: int) -> Recording:
    """With one row of that width, or else with a batch of them."""
    if own.data and width % len(own.data):
        raise own.fault(f"cannot share {width} inputs equally among {', '.join(own.data)}.")
    failures = []
    for is_batch in (False, True) if own.data else (False,):
        try:
            if own.shapes is None:
                return _with_inferred_shapes(own, width, is_batch)
            return record(own, Layout(width, is_batch, own.shapes))
        except TraceError as error:
            failures.append(error)
            if not _may_fit_otherwise(error):
                break
    raise _furthest(failures)


def _natural(own: OwnFunction) -> Recording:
    request = own.request
    if request.inputs or not own.data:
        return _required_to_act(own, at_width(own, request.inputs or 0))
    if request.offered:
        with suppress(QheadError):
            recording = at_width(own, request.offered)
            uses_all = len(recording.circuit.used("input")) == request.offered
            if uses_all and _fills_wires(recording) and not recording.wants_more:
                return _required_to_act(own, recording)
    failures: list[TraceError] = []
    short = []
    for share in _shares(own.qubits or 0):
        try:
            recording = _trimmed(own, at_width(own, share * len(own.data)), share)
        except TraceError as error:
            # The same fault, well into the circuit, with a longer row: the row is not its cause.
            is_stuck = error.progress >= share and any(
                (error.args, error.progress) == (other.args, other.progress) for other in failures
            )
            failures.append(error)
            if is_stuck or not _may_fit_otherwise(error):
                break
            continue
        is_unbounded = recording.layout.width == AMPLE * recording.circuit.qubits * len(own.data)
        if recording.wants_more:
            short.append(recording)
        elif share == own.qubits or (_fills_wires(recording) and not is_unbounded):
            return _required_to_act(own, recording)
    if short:
        return _required_to_act(own, short[0])
    raise _furthest(failures)


def _shares(qubits: int) -> Iterator[int]:
    """Lengths to try for each argument that takes data, the likeliest first."""
    amplitudes = 2 ** min(qubits, WIDEST_AMPLITUDES)
    longer = (2 * qubits, 3 * qubits, AMPLE * qubits, amplitudes)
    return iter(dict.fromkeys((qubits, *longer, *range(qubits - 1, 0, -1))))


def _fills_wires(recording: Recording) -> bool:
    circuit = recording.circuit
    wires = {wire for step in circuit.operations() for wire in step.wires}
    return circuit.start == "amplitudes" or len(wires) == circuit.qubits


def _trimmed(own: OwnFunction, recording: Recording, share: int) -> Recording:
    """Without the end of the row, if the function never reads it."""
    circuit, layout = recording.circuit, recording.layout
    reach = max((index % share + 1 for index in circuit.used("input")), default=share)
    # A layer that gives <Z> of each wire takes an input for each, unless it is told otherwise.
    is_square = share == own.qubits and circuit.weight_count and not circuit.observables
    if reach < share and (own.request.offered or not is_square):
        with suppress(TraceError):
            shorter = record(own, layout._replace(width=reach * len(own.data)))
            if len(shorter.circuit.gates) == len(circuit.gates):
                return shorter
    return recording


def _required_to_act(own: OwnFunction, recording: Recording) -> Recording:
    for source, is_taken in (("input", True), ("weight", own.weights)):
        if is_taken and not recording.circuit.used(source):
            raise own.fault(f"has no gate that depends on the {source}s.")
    return recording


def _with_inferred_shapes(own: OwnFunction, width: int, is_batch: bool) -> Recording:
    """The one shape that the function accepts: in layers or flat, a row a wire, or a number."""
    layers, qubits = own.request.layers or 0, own.qubits or 0
    by_wire = [(qubits,), (qubits, 2), (qubits, 3)]
    layered = [(layers, *shape) for shape in [*by_wire, (2 * qubits,)]]
    ample = [(layers, qubits, AMPLE), (layers, AMPLE * qubits), (layers * AMPLE * qubits,)]
    failures = []
    for candidates in (layered + ample if layers else [], by_wire, [()]):
        fitting = {}
        for shape in candidates:
            layout = Layout(width, is_batch, {(name,): shape for name in own.weights})
            try:
                recording = record(own, layout)
            except TraceError as error:
                if isinstance(error.__cause__, Untraceable):
                    raise
                hint = f"The weights had the shape {shape}. {GIVE_A_SHAPE} {GIVE_EACH_A_SHAPE}"
                error.args = (f"{error}\n{hint}",)
                failures.append(error)
                continue
            reaches = tuple(_reaches(own, recording))
            is_bounded = shape not in ample or all(reach[-1] < shape[-1] for reach in reaches)
            if is_bounded and (len(shape) <= 1 or all(reach[0] == shape[0] for reach in reaches)):
                fitting[reaches] = recording
            else:
                complaint = f"does not take {layers} layers of weights. {GIVE_A_SHAPE}"
                failures.append(TraceError(f"{own.place} {complaint}", inf))
        if len({(r.circuit.gates, r.circuit.formulas) for r in fitting.values()}) > 1:
            shapes = " and ".join(" + ".join(map(str, reaches)) for reaches in sorted(fitting))
            raise own.fault(f"accepts weights of shapes {shapes}. Choose one with weight_shape.")
        if fitting:  # any others differ only by axes of length one
            reaches = min(fitting, key=lambda reaches: len(reaches[0]))
            recording = fitting[reaches]
            used = dict(zip(recording.layout.shapes, reaches, strict=True))
            is_exact = used == recording.layout.shapes
            return recording if is_exact else record(own, recording.layout._replace(shapes=used))
    raise _furthest(failures)


def _reaches(own: OwnFunction, recording: Recording) -> Iterator[tuple[int, ...]]:
    """For each array, the smallest shape that holds every weight that the circuit uses."""
    is_used = np.zeros(prod(recording.layout.weight_shape), dtype=bool)
    is_used[list(recording.circuit.used("weight"))] = True
    for (name,), array in recording.layout.arrays(is_used):
        if not array.any():
            raise own.fault(f"has no gate that depends on the weights `{name}`.")
        yield tuple(int(size) + 1 for size in np.argwhere(array).max(axis=0))


def _may_fit_otherwise(error: TraceError) -> bool:
    return isinstance(error.__cause__, MISFITS)


def _furthest(failures: list[TraceError]) -> TraceError:
    return max(failures, key=lambda failure: failure.progress)
