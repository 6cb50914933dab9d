"""The `model` block of params.yaml: which circuit, and how it is run."""

import re
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Annotated, Any, Literal, Self

from pydantic import PositiveInt, ValidationInfo, field_validator, model_validator

from qhead.base.errors import QheadError, suggest
from qhead.base.settings import Settings, one_of
from qhead.circuits.ansatzes import ANSATZES, ENCODINGS, built_in_circuit
from qhead.circuits.description import Circuit
from qhead.circuits.fast.memory import require_memory

GRADIENTS = ("adjoint", "parameter_shift")
OWN_ANSATZ = re.compile(r"\w+(\.\w+)*:\w+")
# A validation context. What a saved model was trained on need not exist where it is opened.
FROM_ELSEWHERE = "from elsewhere"

# PennyLane's devices that do not compute what qubit rotations do.
UNFIT_DEVICES = {
    "default.clifford",
    "default.gaussian",
    "default.qutrit",
    "default.qutrit.mixed",
    "null.qubit",
}


def is_installed(backend: str) -> bool:
    return backend == "fast" or backend in _backends()  # listing the plugins is slow


def _backends() -> list[str]:
    return ["fast", *sorted(entry_points(group="pennylane.plugins").names - UNFIT_DEVICES)]


class Execution(Settings):
    backend: str = "fast"
    gradient: Annotated[str, one_of(GRADIENTS)] = "adjoint"
    shots: PositiveInt | None = None

    @model_validator(mode="before")
    @classmethod
    def _shots_imply_shifts(cls, block: Any) -> Any:
        has_shots = isinstance(block, dict) and block.get("shots") is not None
        return {"gradient": "parameter_shift", **block} if has_shots else block

    @field_validator("backend")
    @classmethod
    def _installed_backend(cls, name: str, info: ValidationInfo) -> str:
        if name in UNFIT_DEVICES:
            raise ValueError(f"{name} cannot simulate qubit rotations. Use fast or default.qubit.")
        if info.context != FROM_ELSEWHERE and not is_installed(name):
            raise ValueError(f"no backend {name} is installed. {suggest(name, _backends())}")
        return name

    @model_validator(mode="after")
    def _shots_need_shifts(self) -> Self:
        if self.shots and self.gradient == "adjoint":
            raise ValueError(
                "adjoint gradients read the exact state, which shots cannot give. "
                "Set gradient to parameter_shift, or shots to null."
            )
        return self

    def simulated_qubits(self, qubits: int) -> int:
        """A density matrix is as large as a state of twice the qubits."""
        return 2 * qubits if self.backend == "default.mixed" else qubits

    def require_support(self, circuit: Circuit) -> None:
        """Refuse a circuit that cannot be run in this way, naming a way that can."""
        width = self.simulated_qubits(circuit.qubits)
        try:
            require_memory(width)
        except QheadError as error:
            doubled = "" if width == circuit.qubits else f"{self.backend} counts each qubit twice. "
            raise QheadError(f"{doubled}{error}") from None
        for operation in sorted(circuit.foreign, key=lambda operation: not operation.is_noise):
            able = ["default.mixed"] if operation.is_noise else ["default.qubit", "default.mixed"]
            if self.backend not in able:
                raise QheadError(
                    f"{operation.name} on wires {list(operation.wires)} does not decompose into "
                    f"rotations, CNOT and CZ here, so the {self.backend} backend cannot run it. "
                    f"Set backend to {able[0]}."
                )
            if operation.varies and self.gradient == "parameter_shift":
                raise QheadError(
                    f"{operation.name} has no two-term shift rule. "
                    "Set gradient to adjoint, and shots to null."
                )


class CircuitSettings(Execution):
    qubits: PositiveInt = 10
    layers: PositiveInt = 6
    ansatz: str = "strongly_entangling"
    encoding: Annotated[str, one_of(ENCODINGS)] = "angle"
    # For an own ansatz whose shape cannot be inferred.
    weight_shape: tuple[PositiveInt | Literal["layers", "qubits"], ...] | None = None

    @field_validator("qubits")
    @classmethod
    def _fits_in_memory(cls, qubits: int, info: ValidationInfo) -> int:
        if info.context != FROM_ELSEWHERE:
            require_memory(qubits)
        return qubits

    @field_validator("ansatz")
    @classmethod
    def _known_ansatz(cls, name: str) -> str:
        if name not in ANSATZES and not OWN_ANSATZ.fullmatch(name):
            remedy = f"{suggest(name, ANSATZES)} Name your own as module:function."
            raise ValueError(f"unknown ansatz {name}. {remedy}")
        return name

    @model_validator(mode="after")
    def _shape_is_for_own_ansatz(self) -> Self:
        if self.weight_shape is not None and self.ansatz in ANSATZES:
            raise ValueError(f"{self.ansatz} has its own weight shape. Set weight_shape to null.")
        return self

    @property
    def execution(self) -> Execution:
        return Execution(backend=self.backend, gradient=self.gradient, shots=self.shots)

    def describe(self) -> Circuit:
        """The circuit. An ansatz `module:function` is read from the current folder and traced."""
        if self.ansatz in ANSATZES:
            circuit = built_in_circuit(self.qubits, self.layers, self.ansatz, self.encoding)
            self.require_support(circuit)
            return circuit
        from qhead.circuits.own.function import load_function

        return self.trace(load_function(self.ansatz))

    def trace(self, function: Callable[..., Any], inputs: int | None = None) -> Circuit:
        """The circuit that a PennyLane function makes at these settings."""
        from qhead.circuits.own.function import OwnFunction
        from qhead.circuits.own.tracing import trace

        own = OwnFunction(function, self.qubits, self.layers, self.encoding, inputs or self.qubits)
        sizes = self.weight_shape or ()
        shape = tuple(getattr(self, size) if isinstance(size, str) else size for size in sizes)
        return trace(own, shape, self.execution)
