"""A circuit as a torch layer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import torch
from pydantic import ValidationError
from torch import Tensor, nn

from qhead.base.errors import QheadError
from qhead.base.settings import explain
from qhead.circuits.description import Circuit
from qhead.circuits.execution import Execution
from qhead.circuits.own.sources import is_qiskit
from qhead.circuits.runner import Runner
from qhead.circuits.settings import GIVEN_IN_CODE, CircuitSettings

WEIGHT_DEVIATION = 0.01


class CircuitLayer(nn.Module):
    """Maps `(batch, inputs)` to `(batch, outputs)`: by default, an input and a <Z> for each wire.

    `weights` has PennyLane's shape and meaning. `backend` is "fast" or a PennyLane device's name.
    `gradient` is "adjoint" or "parameter_shift"; left out, it is the latter only with `shots`.
    The options are the other keys of the `model` block, such as `repeats` and `inputs`.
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
        **options: Any,
    ) -> None:
        settings = _settings(
            qubits=qubits,
            layers=layers,
            ansatz=ansatz,
            encoding=encoding,
            backend=backend,
            gradient=gradient,
            shots=shots,
            **options,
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
        qubits: int | None = None,
        layers: int = 6,
        *,
        weight_shape: Sequence[int] | Mapping[str, Any] | None = None,
        inputs: int | None = None,
        **options: Any,
    ) -> Self:
        """A layer for a function or a QNode of data and weights, or of weights after an encoding.

        `qubits` defaults to the QNode's device's, or else to 10. `weight_shape`, and `inputs`,
        the length of a row, are inferred where they can be. The options are `input_argument`,
        `encoding`, `repeats`, `backend`, `gradient` and `shots`, which are by default the QNode's.
        """
        from qhead.circuits.own.function import device_wires, shots_of

        settings = _settings(
            qubits=qubits if qubits is not None else len(device_wires(function)) or None,
            layers=layers,
            ansatz=GIVEN_IN_CODE,
            weight_shape=weight_shape,
            inputs=inputs,
            **{"shots": shots_of(function), **options},
        )
        return cls.from_circuit(settings.trace(function), settings.execution)

    @classmethod
    def from_qiskit(
        cls,
        circuit: Any,
        inputs: Iterable[Any] | None = None,
        weights: Iterable[Any] | None = None,
        observables: Any = None,
        **options: Any,
    ) -> Self:
        """A layer whose columns follow the parameters `inputs`, and its `.weights` `weights`.

        `observables` are Pauli strings or `SparsePauliOp`s, with qubit 0 last as in Qiskit. Without
        them, output k is <Z> of qubit k. The options are those of `from_pennylane`.
        """
        if not is_qiskit(circuit):
            raise QheadError(f"from_qiskit takes a QuantumCircuit, not {type(circuit).__name__}.")
        settings = _settings(qubits=circuit.num_qubits, ansatz=GIVEN_IN_CODE, **options)
        described = settings.trace((circuit, inputs, weights, observables))
        return cls.from_circuit(described, settings.execution)

    def _build(self, circuit: Circuit, execution: Execution) -> None:
        super().__init__()
        self.circuit = circuit
        self.execution = execution
        self.runner = Runner(circuit, execution)
        self.weights = nn.Parameter(WEIGHT_DEVIATION * torch.randn(circuit.weight_shape))

    def forward(self, inputs: Tensor) -> Tensor:
        if not isinstance(inputs, Tensor):
            raise QheadError(f"The circuit takes a torch tensor, not {type(inputs).__name__}.")
        return self.runner.one(inputs, self.weights)

    @torch.no_grad()
    def states(self, inputs: Tensor) -> Tensor:
        """Exact state vectors, `(batch, 2**qubits)`, each up to a global phase."""
        return self.runner.simulator.states(inputs, self.weights)

    def extra_repr(self) -> str:
        return f"qubits={self.circuit.qubits} weights={self.circuit.weight_shape} {self.execution}"


def _settings(**given: Any) -> CircuitSettings:
    try:
        return CircuitSettings(**{key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        raise QheadError(explain(error, "CircuitLayer")) from None
