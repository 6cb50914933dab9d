"""Runs a circuit on a PennyLane device."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np
import pennylane as qml
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from qhead.base.errors import QheadError
from qhead.circuits.angles import unit_rows
from qhead.circuits.description import Angle, Circuit, Foreign
from qhead.circuits.settings import Execution
from qhead.circuits.shift import ParameterShift
from qhead.circuits.shots import draw_seed

# Backpropagation keeps a state for every gate and row, so rows go through in pieces of this size.
BACKPROP_BYTES = 2**29


class DeviceBackend:
    """A differentiable run of an `Unshared` circuit.

    `adjoint` asks for exact gradients by the device's quickest way: backpropagation, its own
    adjoint method, or failing both, parameter shifts, which give the same numbers.
    """

    def __init__(self, circuit: Circuit, execution: Execution) -> None:
        self.circuit = circuit
        self.execution = execution
        state_bytes = 16 * 2 ** execution.simulated_qubits(circuit.qubits)
        self._rows_at_once = BACKPROP_BYTES // (state_bytes * (1 + len(circuit.operations())))
        self.method = self._choose_method(self._open())
        self._shifted = ParameterShift(circuit, self._measure)

    def __call__(self, inputs: Tensor, weights: Tensor) -> Tensor:
        if len(inputs) == 0:
            return (inputs.sum(dim=1, keepdim=True) + weights.sum()).expand(0, self.circuit.qubits)
        return self._run(inputs.cpu().double(), weights.cpu().double()).to(inputs)

    def _run(self, inputs: Tensor, weights: Tensor) -> Tensor:
        if self.method is None:
            return self._shifted(inputs, weights)
        if self.method == "backprop":
            pieces = inputs.split(max(self._rows_at_once, 1))
            if len(pieces) == 1 or not torch.is_grad_enabled():
                return torch.cat([self._expect(rows, weights, "backprop") for rows in pieces])
            options: dict[str, Any] = {"method": "backprop", "use_reentrant": False}
            return torch.cat([checkpoint(self._expect, r, weights, **options) for r in pieces])
        if self.circuit.start == "zeros" or not inputs.requires_grad:
            return self._expect(inputs, weights, "adjoint")
        # The adjoint method stops at a prepared state, which would starve the layers in front.
        shifted = self._shifted(inputs, weights.detach())
        return self._expect(inputs.detach(), weights, "adjoint") + (shifted - shifted.detach())

    def _choose_method(self, device: Any) -> str | None:
        if self.execution.gradient == "parameter_shift":
            return None
        if any(operation.varies for operation in self.circuit.foreign):
            return "backprop"
        for method in ("backprop", "adjoint") if self._rows_at_once else ("adjoint",):
            if device.supports_derivatives(qml.devices.ExecutionConfig(gradient_method=method)):
                return method
        return None

    def _open(self) -> Any:
        try:
            return qml.device(self.execution.backend, wires=self.circuit.qubits)
        except Exception as error:  # plugins raise what they like
            raise QheadError(
                f"The backend {self.execution.backend} does not start: {error}"
            ) from error

    def _expect(self, inputs: Tensor, weights: Tensor, method: str | None) -> Tensor:
        def program() -> list[Any]:
            queue_circuit(self.circuit, inputs, weights)
            return [qml.expval(qml.Z(wire)) for wire in range(self.circuit.qubits)]

        # With device_vjp, one adjoint sweep serves the loss, in place of one for each wire.
        node = qml.QNode(program, self._open(), diff_method=method, device_vjp=method == "adjoint")
        with _double_precision():
            columns = [torch.as_tensor(column).reshape(-1) for column in node()]
        return torch.stack(columns, dim=1).expand(len(inputs), -1)

    def _measure(self, inputs: Tensor, weights: Tensor) -> Tensor:
        shots, qubits = self.execution.shots, self.circuit.qubits
        if shots is None:
            return self._expect(inputs, weights, None)

        def program() -> Any:
            queue_circuit(self.circuit, inputs, weights)
            return qml.sample(wires=range(qubits))

        with _numpy_seeded(draw_seed()):
            bits = qml.QNode(program, self._open(), diff_method=None, shots=shots)()
        return 1 - 2 * torch.as_tensor(bits).reshape(-1, shots, qubits).double().mean(dim=1)


def queue_circuit(circuit: Circuit, inputs: Tensor, weights: Tensor) -> None:
    """Apply an `Unshared` circuit to a batch, inside a QNode."""

    def value(angle: Angle) -> Tensor:
        if angle.source == "constant":
            return weights.new_tensor(angle.offset)
        return inputs[:, angle.index] if angle.source == "input" else weights[angle.index]

    if circuit.start == "amplitudes":
        padding = (0, 2**circuit.qubits - circuit.inputs)
        qml.StatePrep(torch.nn.functional.pad(unit_rows(inputs), padding), range(circuit.qubits))
    for step in circuit.operations():
        if isinstance(step, Foreign):
            _queue_foreign(step, [value(angle) for angle in step.parameters])
        else:
            getattr(qml, step.name)(*[value(step.angle)] if step.angle else [], wires=step.wires)


def _queue_foreign(step: Foreign, values: list[Tensor]) -> None:
    kind = getattr(qml, step.name, None)
    # The name may come from a file, so it must not reach anything but a gate.
    if not (isinstance(kind, type) and issubclass(kind, qml.operation.Operation)):
        raise QheadError(f"PennyLane has no operation called {step.name}.")
    size = prod(step.shape[1:])
    parameters = []
    for start in range(0, len(values), size):
        stacked = torch.stack(torch.broadcast_tensors(*values[start : start + size]), dim=-1)
        parameters.append(stacked.reshape(stacked.shape[:-1] + step.shape[1:]))
    options = {"pad_with": 0.0} if kind is qml.StatePrep else {}
    kind(*parameters, wires=step.wires, **options)


@contextmanager
def _double_precision() -> Iterator[None]:
    """PennyLane rounds some devices' states and results to torch's default precision."""
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


@contextmanager
def _numpy_seeded(seed: int) -> Iterator[None]:
    """PennyLane's simulators, and most plugins', seed themselves from NumPy's global generator."""
    before = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(before)  # noqa: NPY002
