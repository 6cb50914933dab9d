"""The simulator's public face: it checks tensors, and hands them to their device's engine."""

from functools import lru_cache

import torch
from torch import Tensor

from qhead.base.errors import QheadError
from qhead.circuits.description import Circuit
from qhead.circuits.fast.cpu.engine import CpuEngine, Pullback
from qhead.circuits.fast.gpu.engine import TorchEngine
from qhead.circuits.fast.memory import require_memory_for, state_bytes

Engine = CpuEngine | TorchEngine
STATES_BYTES = 2**26


class Simulator:
    """A circuit's exact outputs for a batch of inputs, with gradients by the adjoint method.

    It computes in float64 if the inputs or the weights are, and otherwise in float32.
    """

    def __init__(self, circuit: Circuit) -> None:
        require_memory_for(circuit)
        self.circuit = circuit
        # How many rows to ask `states` for at a time.
        self.rows_at_once = max(1, STATES_BYTES // state_bytes(circuit.qubits, 8))
        self._weight_count = circuit.weight_count
        self._engines: dict[tuple[torch.dtype, torch.device], Engine] = {}

    def __call__(self, inputs: Tensor, weights: Tensor) -> Tensor:
        """(rows, circuit.inputs) and the weights, in any shape, to (rows, circuit.outputs).

        A stack of runs has one more dimension in front, on the inputs, weights and outputs.
        """
        engine, inputs, weights = self._prepare(inputs, weights, stacked=inputs.ndim == 3)
        return engine.expectations(inputs, weights)

    def with_pullback(self, inputs: Tensor, weights: Tensor) -> tuple[Tensor, Pullback]:
        """For a stack on the CPU. Autograd would take longer than a small circuit does."""
        engine, inputs, weights = self._prepare(inputs, weights, stacked=True)
        assert isinstance(engine, CpuEngine)
        return engine.with_pullback(inputs, weights)

    @torch.no_grad()
    def states(self, inputs: Tensor, weights: Tensor) -> Tensor:
        """(rows, 2**qubits) final states in PennyLane's order, each up to a global phase."""
        engine, inputs, weights = self._prepare(inputs, weights, stacked=False)
        return engine.states(inputs, weights)

    def __reduce__(self) -> tuple:
        """A copy finds its engines again, since machine code cannot be pickled."""
        return Simulator, (self.circuit,)

    def _prepare(
        self, inputs: Tensor, weights: Tensor, stacked: bool
    ) -> tuple[Engine, Tensor, Tensor]:
        # The kernels read raw memory, so nothing gets past here with another shape or dtype.
        shape, width, count = inputs.shape, self.circuit.inputs, self._weight_count
        if stacked:
            runs = shape[0]
            if shape[2] != width or weights.shape[:1] != (runs,) or weights.numel() != runs * count:
                raise QheadError(
                    f"A stack takes inputs of shape (runs, batch, {width}) and {count} weights "
                    f"for each run, not {tuple(shape)} and {tuple(weights.shape)}."
                )
        elif shape[1:] != (width,) or weights.numel() != count:
            raise QheadError(
                f"The circuit takes inputs of shape (batch, {width}) and {count} weights, "
                f"not {tuple(shape)} and {weights.numel()}."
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
                self._engines[key] = _engine(self.circuit, dtype, device)
        return self._engines[key], inputs, weights


@lru_cache(maxsize=64)
def _engine(circuit: Circuit, dtype: torch.dtype, device: torch.device) -> Engine:
    if device.type == "cpu":
        return CpuEngine(circuit, dtype)
    return TorchEngine(circuit, dtype, device)
