"""A circuit as a torch layer."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import torch
from pydantic import ValidationError
from torch import Tensor, nn

from qhead.base.errors import QheadError
from qhead.base.settings import explain
from qhead.circuits.description import Circuit
from qhead.circuits.execution import Execution
from qhead.circuits.runner import Runner
from qhead.circuits.settings import CircuitSettings

WEIGHT_DEVIATION = 0.01


class CircuitLayer(nn.Module):
    """Maps `(batch, qubits)` inputs to the <Z> of each wire, `(batch, qubits)`.

    `weights` has PennyLane's shape and meaning. `backend` is "fast" or a PennyLane device's name.
    `gradient` is "adjoint" or "parameter_shift"; left out, it is the latter only with `shots`.
    The first weights and every shot come from torch's global generator.
    """

    def __init__(
        self,
        qubits: int = 10,
        layers: int = 6,
        ansatz: str = "strongly_entangling",
        encoding: str = "angle",
        backend: str = "fast",
        gradient: str | None = None,
        shots: int | None = None,
    ) -> None:
        settings = _settings(
            qubits=qubits,
            layers=layers,
            ansatz=ansatz,
            encoding=encoding,
            backend=backend,
            gradient=gradient,
            shots=shots,
        )
        self._build(settings.describe(), settings.execution)

    @classmethod
    def from_circuit(cls, circuit: Circuit, execution: Execution | None = None) -> Self:
        layer = cls.__new__(cls)
        layer._build(circuit, execution or Execution())
        return layer

    @classmethod
    def from_pennylane(
        cls,
        function: Callable[..., Any],
        qubits: int = 10,
        layers: int = 6,
        *,
        weight_shape: Sequence[int] | None = None,
        inputs: int | None = None,
        **options: Any,
    ) -> Self:
        """A layer for `function(inputs, weights)`, or `function(weights, wires)` after an encoding.

        `weight_shape` is inferred where only one fits. `inputs` is the length of a row, if not
        `qubits`. The options are `encoding`, `backend`, `gradient` and `shots`.
        """
        settings = _settings(
            qubits=qubits,
            layers=layers,
            ansatz="own:function",
            weight_shape=weight_shape,
            inputs=inputs,
            **options,
        )
        return cls.from_circuit(settings.trace(function), settings.execution)

    def _build(self, circuit: Circuit, execution: Execution) -> None:
        super().__init__()
        self.circuit = circuit
        self.execution = execution
        self.weights = nn.Parameter(WEIGHT_DEVIATION * torch.randn(circuit.weight_shape))
        self._runner = Runner(circuit, execution)

    def forward(self, inputs: Tensor) -> Tensor:
        if not isinstance(inputs, Tensor):
            raise QheadError(f"The circuit takes a torch tensor, not {type(inputs).__name__}.")
        return self._runner.one(inputs, self.weights)

    @torch.no_grad()
    def states(self, inputs: Tensor) -> Tensor:
        """Exact state vectors, `(batch, 2**qubits)`, each up to a global phase."""
        return self._runner.simulator.states(inputs, self.weights)

    def extra_repr(self) -> str:
        return f"qubits={self.circuit.qubits} weights={self.circuit.weight_shape} {self.execution}"


def _settings(**given: Any) -> CircuitSettings:
    try:
        return CircuitSettings(**{key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        raise QheadError(explain(error, "CircuitLayer")) from None
