"""Calls a PennyLane function on symbols, and keeps what it did as a Circuit."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
import pennylane as qml

from qhead.base.errors import QheadError
from qhead.circuits.angles import formula_depths
from qhead.circuits.ansatzes import ENCODINGS
from qhead.circuits.description import Angle, Circuit, Foreign, Gate
from qhead.circuits.execution import Execution
from qhead.circuits.own.decompose import decompose, defer_measurements, is_symbolic
from qhead.circuits.own.function import OwnFunction, locate
from qhead.circuits.own.symbols import Recorder, Untraceable
from qhead.circuits.own.verify import verify

# An axis longer than any ansatz needs is offered, then cut down to what the function used.
AMPLE = 17
GIVE_A_SHAPE = "If it needs another shape, set weight_shape."


class TraceError(QheadError):
    def __init__(self, message: str, progress: int) -> None:
        super().__init__(message)
        self.progress = progress  # how far the attempt came


def trace(own: OwnFunction, shape: tuple[int, ...], execution: Execution) -> Circuit:
    """An empty `shape` for the weights is inferred."""
    circuit = _record(own, shape or _infer_shape(own))
    if circuit.start == "zeros" and not _used(circuit, "input"):
        raise own.fault("has no gate that depends on the inputs.")
    try:
        execution.require_support(circuit)
    except QheadError as error:
        raise QheadError(f"{own.place}: {error}") from None
    verify(own, circuit)
    return circuit


def _infer_shape(own: OwnFunction) -> tuple[int, ...]:
    """The one shape that the function accepts: in layers or flat, or else one row a wire."""
    layers, qubits = own.layers, own.qubits
    by_wire = [(qubits,), (qubits, 2), (qubits, 3)]
    layered = [(layers, *shape) for shape in [*by_wire, (2 * qubits,)]]
    ample = [(layers, qubits, AMPLE), (layers, AMPLE * qubits), (layers * AMPLE * qubits,)]
    failures: list[tuple[float, str]] = []
    for candidates in (layered + ample, by_wire):
        fitting = set()
        for shape in candidates:
            try:
                reach = _reach(_record(own, shape))
            except TraceError as error:
                hint = f"\nThe weights had the shape {shape}. {GIVE_A_SHAPE}"
                shape_matters = not isinstance(error.__cause__, Untraceable)
                failures.append((error.progress, f"{error}{hint if shape_matters else ''}"))
                continue
            is_bounded = shape not in ample or reach[-1] < shape[-1]
            if is_bounded and (len(shape) == 1 or reach[0] == shape[0]):
                fitting.add(reach)
            else:
                complaint = f"does not take {layers} layers of weights. {GIVE_A_SHAPE}"
                failures.append((np.inf, f"{own.place} {complaint}"))
        if len(fitting) > 1:
            shapes = " and ".join(map(str, sorted(fitting)))
            raise own.fault(f"accepts weights of shapes {shapes}. Choose one with weight_shape.")
        if fitting:
            return fitting.pop()
    raise QheadError(max(failures, key=lambda failure: failure[0])[1])


def _reach(circuit: Circuit) -> tuple[int, ...]:
    """The smallest shape that holds every weight that the circuit uses."""
    indices = np.unravel_index(sorted(_used(circuit, "weight")), circuit.weight_shape)
    return tuple(int(axis.max()) + 1 for axis in indices)


def _record(own: OwnFunction, shape: tuple[int, ...]) -> Circuit:
    recorder = Recorder()
    encoding = ENCODINGS[own.encoding]
    steps: list[Gate | Foreign] = [] if own.encodes else list(encoding.gates(own.qubits))
    queue = _Queue(own.file)
    try:
        with _symbolic_states(), queue:
            returned = own(recorder.array("input", (own.inputs,)), recorder.array("weight", shape))
        tape = qml.tape.QuantumScript.from_queue(queue)
        operations = defer_measurements(tape.operations)
    except Exception as error:
        raise TraceError(locate(error, own.file), len(queue)) from error
    _require_z_of_each_wire(own, tape.measurements, returned)
    for operation in operations:
        try:
            if not set(operation.wires) <= set(range(own.qubits)):
                raise ValueError(f"the wires are 0 to {own.qubits - 1}")
            steps += decompose(operation)
        except Exception as error:
            where = queue.places.get(id(operation), own.place)
            message = f"{where}: {operation.name} on wires {operation.wires.tolist()}: {error}"
            raise TraceError(message, len(queue) + len(steps)) from error
    inputs = own.inputs if own.encodes else own.qubits
    formulas = tuple(recorder.formulas)
    circuit = _with_steps(Circuit(own.qubits, inputs, shape, (), encoding.start, formulas), steps)
    if not _used(circuit, "weight"):
        raise own.fault("has no gate that depends on the weights.")
    return circuit


def _with_steps(circuit: Circuit, steps: list[Gate | Foreign]) -> Circuit:
    gates: list[Gate] = []
    foreign: list[Foreign] = []
    for step in steps:
        if isinstance(step, Gate):
            gates.append(step)
        else:
            foreign.append(step._replace(before=len(gates)))
    circuit = replace(circuit, gates=tuple(gates), foreign=tuple(foreign))
    # A first step that loads the inputs as they are is our own amplitude encoding.
    inputs = tuple(Angle("input", index) for index in range(circuit.inputs))
    encoding = Foreign(
        "StatePrep", tuple(range(circuit.qubits)), 0, inputs, (1, len(inputs)), False
    )
    rest = replace(circuit, foreign=circuit.foreign[1:], start="amplitudes")
    return rest if foreign[:1] == [encoding] and not _used(rest, "input") else circuit


def _used(circuit: Circuit, source: str) -> set[int]:
    """The inputs or weights that reach a gate."""
    angles = [gate.angle for gate in circuit.gates if gate.angle]
    angles += [angle for operation in circuit.foreign for angle in operation.parameters]
    angles += [a for i in formula_depths(circuit, angles) for a in circuit.formulas[i].arguments]
    return {angle.index for angle in angles if angle.source == source}


def _require_z_of_each_wire(own: OwnFunction, measurements: list[Any], returned: Any) -> None:
    wanted = [qml.expval(qml.Z(wire)) for wire in range(own.qubits)]
    listed = list(returned) if isinstance(returned, list | tuple) else measurements
    if measurements and listed != wanted:
        raise own.fault(
            f"measures {listed}, but a layer gives <Z> of each of its {own.qubits} wires in order. "
            "Return nothing, or [qml.expval(qml.Z(wire)) for wire in wires]; to read another "
            "axis, rotate it onto Z first."
        )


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


@contextmanager
def _symbolic_states() -> Iterator[None]:
    """AmplitudeEmbedding checks the length of its vector as a number, which symbols lack."""
    check = qml.StatePrep._preprocess

    def preprocess(state: Any, *arguments: Any, **options: Any) -> Any:
        return np.asarray(state) if is_symbolic(state) else check(state, *arguments, **options)

    with patch.object(qml.StatePrep, "_preprocess", staticmethod(preprocess)):
        yield
