"""The `model` block of params.yaml: which circuit, and how it is run."""

from typing import Literal

from pydantic import PositiveInt

from qhead.base.settings import Settings
from qhead.circuits.ansatzes import built_in_circuit
from qhead.circuits.description import Circuit


class Execution(Settings):
    backend: str = "fast"
    gradient: Literal["adjoint", "parameter_shift"] = "adjoint"
    shots: PositiveInt | None = None


class CircuitSettings(Execution):
    qubits: PositiveInt = 10
    layers: PositiveInt = 6
    ansatz: str = "strongly_entangling"
    encoding: str = "angle"

    @property
    def execution(self) -> Execution:
        return Execution(backend=self.backend, gradient=self.gradient, shots=self.shots)

    def describe(self) -> Circuit:
        return built_in_circuit(self.qubits, self.layers, self.ansatz, self.encoding)
