"""Runs a traced circuit beside the function itself, so that a wrong trace is never used."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pennylane as qml
import torch
from numpy.typing import NDArray
from torch import Tensor

from qhead.base.errors import QheadError
from qhead.base.own_code import locate
from qhead.circuits.angles import Unshared, unit_rows
from qhead.circuits.description import Circuit, Term
from qhead.circuits.devices import queue_circuit
from qhead.circuits.execution import Execution
from qhead.circuits.own.function import OwnFunction
from qhead.circuits.own.measurements import flattened
from qhead.circuits.own.recording import Call, Recording
from qhead.circuits.runner import Runner

# The narrow range suits functions such as arcsin and sqrt, which the wide one may leave undefined.
RANGES = ((0.1, 0.9), (-np.pi, np.pi))
TOLERANCE = 1e-6
# A QNode on one of these, with no transforms, does nothing but what its function queues.
PLAIN_DEVICES = ("DefaultQubit", "LightningQubit")

OTHER_GATES = (
    "gives other results than its traced circuit. It must apply the same gates on every call, so "
    "seed any random numbers, and a row's gates must not depend on the other rows."
)
HIDDEN_STEPS = (
    "is a QNode whose device or transforms change its results in a way that cannot be traced. "
    "Write its noise as channels in the function, or add it with qml.add_noise on the QNode."
)


def verify(own: OwnFunction, recording: Recording, as_torch_layer: bool = False) -> None:
    """PennyLane's TorchLayer passes tensors, and whole batches, so that reading comes first."""
    check = _Check(own, recording, as_torch_layer)
    rng, compared = np.random.default_rng(0), False
    for low, high in RANGES:
        inputs, weights = _draw(recording, rng, low, high)
        if not all(values.isfinite().all() for values in check.unshared(inputs, weights)):
            continue
        try:
            theirs = check.theirs(inputs, weights)
        except QheadError:
            raise
        except Exception as error:
            if compared:
                continue  # outside the function's domain, as a noise rate above one is
            raise QheadError(locate(error, own.file)) from error
        if not _agree(check.ours(inputs, weights), theirs):
            raise own.fault(OTHER_GATES)
        if as_torch_layer and not recording.layout.is_batch and not compared:
            check.require_one_meaning(inputs, weights, theirs)
        compared = True
    if not compared:
        raise own.fault("has angles that are not finite for inputs and weights between 0 and 1.")


def _draw(recording: Recording, rng: Any, low: float, high: float) -> tuple[Tensor, Tensor]:
    circuit, bits = recording.circuit, sorted(recording.bits)
    values = rng.uniform(low, high, (2 if recording.layout.is_batch else 1, circuit.inputs))
    values[:, bits] = rng.integers(0, 2, (len(values), len(bits)))
    inputs = torch.from_numpy(values)
    weights = torch.from_numpy(rng.uniform(low, high, circuit.weight_shape))
    return unit_rows(inputs) if circuit.start == "amplitudes" else inputs, weights


def _agree(ours: NDArray, theirs: NDArray) -> bool:
    return ours.shape == theirs.shape and np.allclose(ours, theirs, TOLERANCE, TOLERANCE)


class _Check:
    """Each side gives <X>, <Y> and <Z> of every wire, then any other outputs.

    Entanglement, kernels and export read more of the state than the outputs do.
    """

    def __init__(self, own: OwnFunction, recording: Recording, prefers_torch: bool) -> None:
        self.own, self.layout, self.circuit = own, recording.layout, recording.circuit
        self.prefers_torch, self.transforms = prefers_torch, recording.transforms
        self.unshared = Unshared(self.circuit)
        self.axes = [(axis, wire) for wire in range(self.circuit.qubits) for axis in "XYZ"]
        self.backend = Execution.able_to_run(self.circuit, otherwise="lightning.qubit").backend

    @torch.no_grad()
    def ours(self, inputs: Tensor, weights: Tensor) -> NDArray:
        axes = tuple((Term(1.0, axis, (wire,)),) for axis, wire in self.axes)
        readings = [
            replace(self.circuit, observables=o) for o in (axes, self.circuit.observables) if o
        ]
        execution = Execution.able_to_run(self.circuit, otherwise="fast")
        return np.hstack([Runner(each, execution).one(inputs, weights) for each in readings])

    def theirs(self, inputs: Tensor, weights: Tensor) -> NDArray:
        own = self.own
        rows = inputs if self.layout.is_batch else inputs[0]
        call, arguments = self._in_either_library(self._call, rows, weights)
        qnode = own.qnode
        if qnode and (qnode.compile_pipeline or type(qnode.device).__name__ not in PLAIN_DEVICES):
            queued = self._run(call.operations, call.measurements, len(inputs))
            if not _agree(queued, _table(own.exact_qnode(arguments), len(inputs))):
                raise own.fault(HIDDEN_STEPS)
        encoding = [] if own.data else _queued(own.request.encoded(call.qubits), inputs)
        return self._read(encoding + call.operations, call.measurements, len(inputs))

    def require_one_meaning(self, inputs: Tensor, weights: Tensor, by_row: NDArray) -> None:
        """`inputs - inputs.mean(0)` runs on a row and on a batch, but not to the same effect."""
        by_batch = by_row
        with suppress(Exception):  # it is written for one row
            call, _ = self._call(inputs, weights)
            by_batch = self._read(call.operations, call.measurements, 1)
        if by_batch.shape == by_row.shape and not _agree(by_batch, by_row):
            raise self.own.fault(
                "gives a row other results in a batch than alone. Index with inputs[..., i], "
                "and move anything that mixes rows ahead of the layer."
            )

    def _in_either_library(self, function: Callable[..., Any], *tensors: Tensor) -> Any:
        versions: list[list[Any]] = [
            [t.numpy().copy() for t in tensors],
            [t.clone() for t in tensors],
        ]
        first, second = reversed(versions) if self.prefers_torch else versions
        try:
            return function(*first)
        except Exception:
            return function(*second)

    def _call(self, inputs: Any, weights: Any) -> tuple[Call, dict[str, Any]]:
        """The function may write into its arguments, so a second set is returned with the call."""
        given, spare = (
            self.own.arguments(self.layout, 1 * inputs, 1 * weights) for _ in ("given", "spare")
        )
        with qml.queuing.AnnotatedQueue() as queue:
            returned = self.own.function(**given)
        return Call(self.own, queue, returned, self.transforms), spare

    def _read(self, operations: list[Any], measurements: list[Any], rows: int) -> NDArray:
        axes = [qml.expval(getattr(qml, axis)(wire)) for axis, wire in self.axes]
        return self._run(
            operations, axes + (measurements if self.circuit.observables else []), rows
        )

    def _run(self, operations: list[Any], measurements: list[Any], rows: int) -> NDArray:
        tape = qml.tape.QuantumScript(operations, measurements)
        (tape,), _ = qml.transforms.convert_to_numpy_parameters(tape)
        device = qml.device(self.backend, wires=self.circuit.qubits)
        return _table(qml.execute([tape], device)[0], rows)


def _table(results: Any, rows: int) -> NDArray:
    """`(rows, outputs)`, or nothing where the results are not those of so many rows."""
    columns = [np.asarray(result) for result in flattened(results)]
    if any(column.size % rows for column in columns):
        return np.empty(0)
    return np.hstack([column.reshape(rows, -1) for column in columns])


def _queued(encoding: Circuit, inputs: Tensor) -> list[Any]:
    unshared = Unshared(encoding)
    angles = unshared(inputs, inputs.new_zeros(0))
    return qml.tape.make_qscript(queue_circuit)(unshared.circuit, *angles).operations
