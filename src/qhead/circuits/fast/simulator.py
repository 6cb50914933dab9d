"""The simulator's public face: it checks tensors, and hands them to their device's engine."""

from functools import lru_cache

import torch
from torch import Tensor

from qhead.base.errors import QheadError
from qhead.circuits.angles import Unshared
from qhead.circuits.description import Circuit
from qhead.circuits.fast.cpu.engine import CpuEngine
from qhead.circuits.fast.gpu.engine import TorchEngine
from qhead.circuits.fast.memory import require_memory, state_bytes
from qhead.circuits.fast.plain import plain_expectations

Engine = CpuEngine | TorchEngine
STATES_BYTES = 2**26


class Simulator:
    """Exact <Z> of each wire for a batch of inputs, with gradients by the adjoint method.

    It computes in float64 if the inputs or the weights are, and otherwise in float32.
    """

    def __init__(self, circuit: Circuit) -> None:
        require_memory(circuit.qubits)
        self.circuit = circuit
        unshared = Unshared(circuit) if circuit.formulas else None
        self._plain = unshared.circuit if unshared else circuit
        self._angles = unshared or (lambda *both: both)
        # How many rows to ask `states` for at a time.
        self.rows_at_once = max(1, STATES_BYTES // state_bytes(circuit.qubits, 8))
        self._row_shape, self._weight_count = (circuit.inputs,), circuit.weight_count
        self._engines: dict[tuple[torch.dtype, torch.device], Engine] = {}

    def __call__(self, inputs: Tensor, weights: Tensor) -> Tensor:
        """(batch, circuit.inputs) and the weights, in any shape, to (batch, qubits)."""
        if inputs.ndim == 3:
            return torch.stack([self(*run) for run in zip(inputs, weights, strict=True)])
        engine, inputs, weights = self._prepare(inputs, weights)
        if self.circuit.observables:
            return plain_expectations(self.circuit, inputs, weights)
        return engine.expectations(*self._angles(inputs, weights))

    @torch.no_grad()
    def states(self, inputs: Tensor, weights: Tensor) -> Tensor:
        """(batch, 2**qubits) final states in PennyLane's order, each up to a global phase."""
        engine, inputs, weights = self._prepare(inputs, weights)
        return engine.states(*self._angles(inputs, weights))

    def __reduce__(self) -> tuple:
        """A copy finds its engines again, since machine code cannot be pickled."""
        return Simulator, (self.circuit,)

    def _prepare(self, inputs: Tensor, weights: Tensor) -> tuple[Engine, Tensor, Tensor]:
        # The kernels read raw memory, so nothing gets past here with another shape or dtype.
        if inputs.shape[1:] != self._row_shape or weights.numel() != self._weight_count:
            raise QheadError(
                f"The circuit takes inputs of shape (batch, {self.circuit.inputs}) and "
                f"{self._weight_count} weights, not {tuple(inputs.shape)} and {weights.numel()}."
            )
        dtype, device = key = inputs.dtype, inputs.device
        if weights.device != device:
            raise QheadError(
                f"The inputs are on {device} and the weights on {weights.device}. "
                "Move one to the other with .to()."
            )
        if dtype is not weights.dtype or key not in self._engines:
            if inputs.is_complex() or weights.is_complex():
                raise QheadError("The circuit takes real inputs and weights, not complex ones.")
            dtype = torch.float64 if torch.float64 in (dtype, weights.dtype) else torch.float32
            inputs, weights, key = inputs.to(dtype), weights.to(dtype), (dtype, device)
            if key not in self._engines:
                self._engines[key] = _engine(self._plain, dtype, device)
        return self._engines[key], inputs, weights


@lru_cache(maxsize=64)
def _engine(circuit: Circuit, dtype: torch.dtype, device: torch.device) -> Engine:
    if device.type == "cpu":
        require_memory(circuit.qubits, dtype.itemsize)
        return CpuEngine(circuit, dtype)
    return TorchEngine(circuit, dtype, device)
