"""How a circuit is run: on which backend, with which gradients, and with how many shots."""

from importlib.metadata import entry_points
from typing import Annotated, Any, Self

from pydantic import PositiveInt, ValidationInfo, field_validator, model_validator

from qhead.base.errors import QheadError, suggest
from qhead.base.settings import Settings, one_of
from qhead.circuits.description import Circuit
from qhead.circuits.fast.memory import require_memory, require_memory_for

GRADIENTS = ("adjoint", "parameter_shift")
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

    @classmethod
    def able_to_run(cls, circuit: Circuit, otherwise: str, shots: int | None = None) -> Self:
        """On the backend that a circuit's foreign operations need, if it has any."""
        is_noisy = any(operation.is_noise for operation in circuit.foreign)
        backend = "default.mixed" if is_noisy else "default.qubit" if circuit.foreign else otherwise
        return cls(backend=backend, shots=shots)

    def simulated_qubits(self, qubits: int) -> int:
        """A density matrix is as large as a state of twice the qubits."""
        return 2 * qubits if self.backend == "default.mixed" else qubits

    def require_support(self, circuit: Circuit) -> None:
        """Refuse a circuit that cannot be run in this way, naming a way that can."""
        width = self.simulated_qubits(circuit.qubits)
        try:
            if self.backend == "fast" and not self.shots and not circuit.foreign:
                require_memory_for(circuit)
            else:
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
