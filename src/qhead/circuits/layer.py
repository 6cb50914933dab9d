"""A circuit as a torch layer."""

import torch
from torch import Tensor, nn

from qhead.circuits.description import Circuit
from qhead.circuits.fast.simulator import Simulator
from qhead.circuits.settings import CircuitSettings, Execution

WEIGHT_DEVIATION = 0.01


class CircuitLayer(nn.Module):
    """Maps `(batch, inputs)` to `(batch, qubits)`: the <Z> of each wire."""

    def __init__(
        self,
        qubits: int = 10,
        layers: int = 6,
        ansatz: str = "strongly_entangling",
        encoding: str = "angle",
        backend: str = "fast",
    ) -> None:
        settings = CircuitSettings(
            qubits=qubits, layers=layers, ansatz=ansatz, encoding=encoding, backend=backend
        )
        self._build(settings.describe(), settings.execution)

    @classmethod
    def from_circuit(cls, circuit: Circuit, execution: Execution | None = None) -> "CircuitLayer":
        layer = cls.__new__(cls)
        layer._build(circuit, execution or Execution())
        return layer

    def _build(self, circuit: Circuit, execution: Execution) -> None:
        super().__init__()
        self.circuit = circuit
        self.execution = execution
        self.weights = nn.Parameter(WEIGHT_DEVIATION * torch.randn(circuit.weight_shape))
        self._simulator = Simulator(circuit)

    def forward(self, inputs: Tensor) -> Tensor:
        return self._simulator(inputs, self.weights)

    def states(self, inputs: Tensor) -> Tensor:
        return self._simulator.states(inputs, self.weights)
