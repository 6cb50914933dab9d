"""Runs a circuit on a PennyLane device."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from math import prod
from typing import Any

import numpy as np
import pennylane as qml
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from qhead.base.errors import QheadError
from qhead.circuits.angles import unit_rows
from qhead.circuits.description import Angle, Circuit, Foreign, Gate, Term
from qhead.circuits.execution import Execution
from qhead.circuits.readout import readouts
from qhead.circuits.shift import ParameterShift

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
        self._readouts = readouts(circuit)
        # A projector on n wires is a sum of 2**n Pauli words, so it is read from probabilities.
        self._has_projectors = any(set(t.factors) & set("01") for t in chain(*circuit.observables))
        self.method = self._choose_method(self._open())
        self._shifted = ParameterShift(circuit, partial(self._expect, method=None))

    def __call__(self, inputs: Tensor, weights: Tensor, rng: np.random.Generator | None) -> Tensor:
        """`rng` draws the shots, and is None without them."""
        if len(inputs) == 0:
            return (inputs.sum(dim=1, keepdim=True) + weights.sum()).expand(0, self.circuit.outputs)
        run = ParameterShift(self.circuit, partial(self._sample, rng)) if rng else self._run
        return run(inputs.cpu().double(), weights.cpu().double()).to(inputs)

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
            if method == "adjoint" and self._has_projectors:
                break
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
        read = self._from_probabilities if self._has_projectors else self._from_words
        with _double_precision():
            return read(inputs, weights, method).expand(len(inputs), -1)

    def _from_words(self, inputs: Tensor, weights: Tensor, method: str | None) -> Tensor:
        observables = self.circuit.measured()
        words = {term[1:]: qml.expval(_word(term)) for term in chain(*observables)}
        results = self._execute(inputs, weights, (), list(words.values()), method)
        means = {w: torch.as_tensor(r).reshape(-1) for w, r in zip(words, results, strict=True)}
        sums = [sum(term.coefficient * means[term[1:]] for term in terms) for terms in observables]
        return torch.stack(torch.broadcast_tensors(*sums), dim=1)

    def _from_probabilities(self, inputs: Tensor, weights: Tensor, method: str | None) -> Tensor:
        outcomes = np.arange(2**self.circuit.qubits)
        total = inputs.new_zeros(1, self.circuit.outputs)
        for readout in self._readouts:
            wanted = [qml.probs(range(self.circuit.qubits))]
            (chances,) = self._execute(inputs, weights, readout.gates, wanted, method)
            chances = torch.as_tensor(chances).double().reshape(-1, len(outcomes))
            for some, values in readout.in_pieces(outcomes):
                total = total + chances[:, some] @ torch.from_numpy(values)
        return total

    def _sample(self, rng: np.random.Generator, inputs: Tensor, weights: Tensor) -> Tensor:
        qubits, parts = self.circuit.qubits, []
        for readout in self._readouts:
            with _numpy_seeded(int(rng.integers(2**32))):
                wanted = [qml.sample(wires=range(qubits))]
                (bits,) = self._execute(inputs, weights, readout.gates, wanted, None)
            outcomes = np.asarray(bits, dtype=np.int64) @ (1 << np.arange(qubits)[::-1])
            rows = outcomes.reshape(-1, self.execution.shots or 1)
            parts.append([readout.values(row).mean(axis=0) for row in rows])
        return torch.from_numpy(np.sum(parts, axis=0)).expand(len(inputs), -1)

    def _execute(
        self,
        inputs: Tensor,
        weights: Tensor,
        closing: tuple[Gate, ...],
        measurements: list[Any],
        method: str | None,
    ) -> list[Any]:
        def program() -> list[Any]:
            circuit = replace(self.circuit, gates=self.circuit.gates + closing)
            queue_circuit(circuit, inputs, weights)
            return [qml.apply(measurement) for measurement in measurements]

        # With device_vjp, one adjoint sweep serves the loss, in place of one for each output.
        options = {"diff_method": method, "device_vjp": method == "adjoint"}
        return qml.QNode(program, self._open(), shots=self.execution.shots, **options)()


def _word(term: Term) -> Any:
    word = qml.pauli.PauliWord(dict(zip(term.wires, term.factors, strict=True)))
    return word.operation(wire_order=[0])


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
