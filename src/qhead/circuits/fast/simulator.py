"""The simulator's public face."""

from functools import lru_cache

import torch
from torch import Tensor

from qhead.base.errors import QheadError
from qhead.circuits.description import Circuit
from qhead.circuits.fast.gpu import TorchEngine
from qhead.circuits.fast.memory import KEPT_BYTES, require_memory, state_bytes


class Simulator:
    def __init__(self, circuit: Circuit) -> None:
        require_memory(circuit.qubits)
        self.circuit = circuit
        self.rows_at_once = max(1, KEPT_BYTES // 4 // state_bytes(circuit.qubits, 8))

    def __call__(self, inputs: Tensor, weights: Tensor) -> Tensor:
        return self._engine(inputs).expectations(inputs, weights.to(inputs.dtype))

    @torch.no_grad()
    def states(self, inputs: Tensor, weights: Tensor) -> Tensor:
        return self._engine(inputs).states(inputs, weights.to(inputs.dtype))

    def _engine(self, inputs: Tensor) -> TorchEngine:
        if inputs.ndim != 2 or inputs.shape[1] != self.circuit.inputs:
            raise QheadError(f"The circuit takes inputs of shape (batch, {self.circuit.inputs}).")
        return _engine(self.circuit, inputs.dtype, inputs.device)


@lru_cache(maxsize=64)
def _engine(circuit: Circuit, dtype: torch.dtype, device: torch.device) -> TorchEngine:
    return TorchEngine(circuit, torch.empty(0, dtype=dtype, device=device))
