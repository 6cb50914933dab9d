"""A circuit as a torch layer."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import torch
from pydantic import ValidationError
from torch import Tensor, nn

from qhead.base.errors import QheadError
from qhead.base.settings import explain
from qhead.circuits.angles import Unshared
from qhead.circuits.description import Circuit
from qhead.circuits.fast.simulator import Simulator
from qhead.circuits.settings import CircuitSettings, Execution
from qhead.circuits.shift import ParameterShift, Run
from qhead.circuits.shots import Sampled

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
            **options,
        )
        return cls.from_circuit(settings.trace(function, inputs), settings.execution)

    def _build(self, circuit: Circuit, execution: Execution) -> None:
        execution.require_support(circuit)
        super().__init__()
        self.circuit = circuit
        self.execution = execution
        self.weights = nn.Parameter(WEIGHT_DEVIATION * torch.randn(circuit.weight_shape))
        is_plain = not circuit.formulas and execution.gradient == "adjoint"
        self._run: Simulator | _Indirect = (
            Simulator(circuit)
            if is_plain and execution.backend == "fast"
            else _Indirect(circuit, execution)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        if not isinstance(inputs, Tensor):
            raise QheadError(f"The circuit takes a torch tensor, not {type(inputs).__name__}.")
        return self._run(inputs, self.weights)

    @torch.no_grad()
    def states(self, inputs: Tensor) -> Tensor:
        """Exact state vectors, `(batch, 2**qubits)`, each up to a global phase."""
        return self._run.states(inputs, self.weights)

    def extra_repr(self) -> str:
        return f"qubits={self.circuit.qubits} weights={self.circuit.weight_shape} {self.execution}"


class _Indirect:
    """Computes each gate's angle in torch, then hands the angles to a backend."""

    def __init__(self, circuit: Circuit, execution: Execution) -> None:
        self.circuit = circuit
        self.unshared = Unshared(circuit)
        self.backend = self._backend(execution)

    def __call__(self, inputs: Tensor, weights: Tensor) -> Tensor:
        return self.backend(*self._angles(inputs, weights))

    def states(self, inputs: Tensor, weights: Tensor) -> Tensor:
        return self.simulator.states(*self._angles(inputs, weights))

    @cached_property
    def simulator(self) -> Simulator:
        Execution().require_support(self.circuit)
        return Simulator(self.unshared.circuit)

    def _angles(self, inputs: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        if inputs.shape[1:] != (self.circuit.inputs,):
            raise QheadError(
                f"The circuit takes (batch, {self.circuit.inputs}), not {tuple(inputs.shape)}."
            )
        dtype = torch.float64 if torch.float64 in (inputs.dtype, weights.dtype) else torch.float32
        return self.unshared(inputs.to(dtype), weights.to(dtype))

    def _backend(self, execution: Execution) -> Run:
        if execution.backend != "fast":
            from qhead.circuits.devices import DeviceBackend

            return DeviceBackend(self.unshared.circuit, execution)
        if execution.gradient == "adjoint":
            return self.simulator
        measure = Sampled(self.simulator, execution.shots) if execution.shots else self.simulator
        return ParameterShift(self.unshared.circuit, measure)


def _settings(**given: Any) -> CircuitSettings:
    try:
        return CircuitSettings(**{key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        raise QheadError(explain(error, "CircuitLayer")) from None
