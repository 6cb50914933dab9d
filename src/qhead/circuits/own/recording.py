"""Calls a PennyLane function once on symbols, and keeps what it did as a Circuit."""

import inspect
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import pennylane as qml

from qhead.base.errors import QheadError
from qhead.base.own_code import locate
from qhead.circuits.description import Circuit, Foreign, Gate, Observable
from qhead.circuits.own.amplitudes import starting_from_amplitudes
from qhead.circuits.own.decompose import decompose, defer_measurements
from qhead.circuits.own.function import Layout, OwnFunction
from qhead.circuits.own.measurements import measurements_in, observables_of
from qhead.circuits.own.patches import accepting_symbols
from qhead.circuits.own.symbols import Recorder


class Recording(NamedTuple):
    circuit: Circuit
    layout: Layout
    returned: Any  # its measurements, nested as the function returned them
    sizes: list[int]  # how many outputs each of them gives
    transforms: list[Any]  # those of the QNode's that shaped the circuit
    bits: set[int]  # the inputs that must be 0 or 1
    wants_more: bool  # whether it sliced past the end of the row, or padded it


class TraceError(QheadError):
    def __init__(self, message: str, progress: float) -> None:
        super().__init__(message)
        self.progress = progress  # how far the attempt came


class Call:
    """What one call of a function queued, with its wires numbered from 0."""

    def __init__(self, own: OwnFunction, queue: Any, returned: Any, transforms: list[Any]) -> None:
        queued = qml.tape.QuantumScript.from_queue(queue)
        measurements = measurements_in(returned) or queued.measurements
        tape = qml.tape.QuantumScript(queued.operations, measurements)
        tape, self.transforms = _transformed(tape, transforms)
        labels = _wire_labels(own, tape)
        every = own.device_wires or labels
        whole = [qml.probs(every) if _reads_every_wire(m) else m for m in measurements]
        operations = tape.operations
        if labels != list(range(len(labels))):
            numbers = {label: number for number, label in enumerate(labels)}
            operations, whole = ([x.map_wires(numbers) for x in xs] for xs in (operations, whole))
        self.qubits = own.qubits or len(labels)
        self.collapsed = {op.wires[0] for op in operations if isinstance(op, qml.ops.MidMeasure)}
        self.operations, self.measurements = defer_measurements(operations), whole


def record(own: OwnFunction, layout: Layout) -> Recording:
    try:
        start = None if own.data else own.request.encoded(own.qubits or 0)
    except ValueError as error:
        raise own.fault(str(error)) from None
    recorder, queue = Recorder(start.formulas if start else ()), _Queue(own.file)
    inputs = recorder.array("input", (1, layout.width) if layout.is_batch else (layout.width,))
    arguments = own.arguments(layout, inputs, recorder.array("weight", layout.weight_shape))
    try:
        with accepting_symbols(recorder):
            with queue:
                returned = own.function(**arguments)
            call = Call(own, queue, returned, list(own.qnode.compile_pipeline if own.qnode else ()))
    except Exception as error:
        raise TraceError(locate(error, own.file), len(queue)) from error
    start = start or Circuit(call.qubits, layout.width, (0,), ())
    steps: list[Gate | Foreign] = list(start.gates)
    groups: list[list[Observable]] = []
    for item in chain(call.operations, call.measurements):
        try:
            if not set(item.wires) <= set(range(call.qubits)):
                raise ValueError(f"the wires are 0 to {call.qubits - 1}. Raise qubits.")
            if isinstance(item, qml.measurements.MeasurementProcess):
                groups.append(_observables(item, call.collapsed))
            else:
                steps += decompose(item)
        except Exception as error:
            where = queue.places.get(id(item), own.place)
            name = getattr(item, "name", None) or item._shortname
            message = f"{where}: {name} on wires {item.wires.tolist()}: {error}"
            raise TraceError(message, len(queue) + len(steps)) from error
    circuit = replace(start, weight_shape=layout.weight_shape, formulas=tuple(recorder.formulas))
    circuit = starting_from_amplitudes(circuit.with_operations(steps))
    circuit, sizes = circuit.measuring(tuple(chain(*groups))), list(map(len, groups))
    return Recording(
        circuit, layout, returned, sizes, call.transforms, recorder.bits, recorder.wants_more
    )


def _transformed(tape: Any, transforms: list[Any]) -> tuple[Any, list[Any]]:
    """A tape after those transforms that only change its gates, as noise does, and which they are.

    The others split it or need numbers. `verify` checks that they change no result.
    """
    applied = []
    for transform in transforms:
        with suppress(Exception):
            (changed,), _ = qml.CompilePipeline(transform)([tape])
            if changed.measurements == tape.measurements:
                tape = changed
                applied.append(transform)
    return tape, applied


def _reads_every_wire(measurement: Any) -> bool:
    return isinstance(measurement, qml.measurements.ProbabilityMP) and not measurement.wires


def _wire_labels(own: OwnFunction, tape: Any) -> list[Any]:
    """The function's label for each wire: its number, or else in the device's order, or by use."""
    used, numbers = tape.wires.tolist(), list(range(own.qubits or 0))
    are_numbers = all(hasattr(label, "__index__") for label in used)
    labels = own.device_wires or (sorted(used) if are_numbers else used)
    if own.qubits is None:
        keeps_all = any(map(_reads_every_wire, tape.measurements))
        return [label for label in labels if keeps_all or label in used]
    is_numbered = set(used) <= set(numbers) <= set(own.device_wires or numbers)
    # With nothing measured, the outputs are those of wires 0, 1, ..., so a stray number is a slip.
    if is_numbered or (are_numbers and (len(labels) > own.qubits or not tape.measurements)):
        return numbers
    if len(labels) > own.qubits:
        raise ValueError(f"it has {len(labels)} wires. Set qubits to {len(labels)}.")
    return labels


def _observables(measurement: Any, collapsed: set[int]) -> list[Observable]:
    observables = observables_of(measurement)
    for term in chain(*observables):
        if any(term.axes.get(wire, "Z") != "Z" for wire in collapsed):
            raise ValueError("a wire that was measured earlier can be read only along Z.")
    return observables


class _Queue(qml.queuing.AnnotatedQueue):
    """Also notes the line of the user's file that made each operation."""

    def __init__(self, file: str) -> None:
        super().__init__()
        self.file = file
        self.places: dict[int, str] = {}

    def append(self, obj: Any, **kwargs: Any) -> None:
        super().append(obj, **kwargs)
        frame = inspect.currentframe()
        while frame and frame.f_code.co_filename != self.file:
            frame = frame.f_back
        if frame:
            self.places[id(obj)] = f"{self.file}, line {frame.f_lineno}"
