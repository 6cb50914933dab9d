"""The `model` block of params.yaml: which circuit, and how it is run."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    NonNegativeInt,
    PositiveInt,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from qhead.base.errors import suggest
from qhead.base.settings import one_of
from qhead.circuits.ansatzes import ANSATZES, ENCODINGS, built_in_circuit
from qhead.circuits.description import Circuit
from qhead.circuits.execution import FROM_ELSEWHERE, Execution, is_installed
from qhead.circuits.fast.memory import require_memory
from qhead.circuits.own.forms import read_own
from qhead.circuits.own.request import Request
from qhead.circuits.own.sources import is_own, load

__all__ = ["FROM_ELSEWHERE", "CircuitSettings", "Execution", "is_installed"]

# The `ansatz` of a circuit that is handed over in Python, and so has no file to name.
GIVEN_IN_CODE = "own:circuit"

_ONE_OR_MORE = BeforeValidator(lambda value: (value,) if isinstance(value, str | int) else value)
_BY_TYPE = Discriminator(lambda value: "[named]" if isinstance(value, Mapping) else "[shape]")
Names = Annotated[tuple[str, ...], _ONE_OR_MORE]
Shape = Annotated[
    tuple[PositiveInt | Literal["layers", "qubits"], ...], _ONE_OR_MORE, Tag("[shape]")
]
# One argument's weights, then a function's: an array, or several by name.
Arrays = Annotated[Shape | Annotated[dict[str, Shape], Tag("[named]")], _BY_TYPE]
Shapes = Annotated[Shape | Annotated[dict[str, Arrays], Tag("[named]")], _BY_TYPE]


class CircuitSettings(Execution):
    qubits: PositiveInt = 10
    layers: NonNegativeInt = 6  # with none, a built-in circuit is its encoding alone
    ansatz: str = "strongly_entangling"
    encoding: Annotated[str, one_of(ENCODINGS)] = "angle"
    repeats: PositiveInt = 1  # of the encoding
    inputs: PositiveInt | None = None  # the length of a row, where the circuit leaves a choice
    # The rest are for a user's own circuit, where they cannot be inferred.
    weight_shape: Shapes | None = None
    input_argument: Names | None = None
    observables: Names | None = None  # Pauli strings, for a Qiskit or OpenQASM circuit

    @field_validator("qubits")
    @classmethod
    def _fits_in_memory(cls, qubits: int, info: ValidationInfo) -> int:
        if info.context != FROM_ELSEWHERE:
            require_memory(qubits)
        return qubits

    @field_validator("ansatz")
    @classmethod
    def _known_ansatz(cls, name: str) -> str:
        if name not in ANSATZES and not is_own(name):
            remedy = f"{suggest(name, ANSATZES)} Name your own as module:function or file.qasm."
            raise ValueError(f"unknown ansatz {name}. {remedy}")
        return name

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        is_amplitude = ENCODINGS[self.encoding].start == "amplitudes"
        if is_amplitude and self.repeats > 1:
            raise ValueError("amplitude encoding sets the first state, once. Set repeats to 1.")
        if self.ansatz not in ANSATZES:
            return self
        for key in ("weight_shape", "input_argument", "observables"):
            if getattr(self, key) is not None:
                raise ValueError(f"{self.ansatz} is built in. Set {key} to null.")
        most = 2**self.qubits if is_amplitude else self.qubits
        if self.inputs and (self.inputs > most if is_amplitude else self.inputs != most):
            raise ValueError(
                f"{self.encoding} encoding on {self.qubits} qubits holds {most} inputs, "
                f"not {self.inputs}. Set inputs to null."
            )
        return self

    def __hash__(self) -> int:
        """Pydantic's own would fail on a `weight_shape` that is a mapping."""
        return hash((self.qubits, self.layers, self.ansatz, self.encoding))

    @property
    def execution(self) -> Execution:
        return Execution(backend=self.backend, gradient=self.gradient, shots=self.shots)

    def describe(self, inputs: int | None = None) -> Circuit:
        """The circuit. A user's own is read from the current folder.

        `inputs` offers rows of that length. A circuit that cannot use them as they are takes its
        natural width.
        """
        if self.ansatz not in ANSATZES:
            return self.trace(load(self.ansatz), inputs)
        circuit = built_in_circuit(
            self.qubits,
            self.layers,
            self.ansatz,
            self.encoding,
            self.repeats,
            self.inputs or inputs,
        )
        self.require_support(circuit)
        return circuit

    def trace(self, source: Any, inputs: int | None = None) -> Circuit:
        """As `describe`, for a PennyLane function, a QNode or a Qiskit circuit."""
        return read_own(source, self.request(inputs))

    def request(self, offered: int | None = None) -> Request:
        stated = {key: getattr(self, key) for key in Request._fields if key != "offered"}
        stated["weight_shape"] = self._sized(self.weight_shape) if self.weight_shape else None
        return Request(**stated, offered=offered)

    def _sized(self, shape: Any) -> Any:
        if isinstance(shape, Mapping):
            # DVC does not see a mapping's order, so nothing may depend on it.
            return {name: self._sized(shape[name]) for name in sorted(shape)}
        return tuple(getattr(self, size) if isinstance(size, str) else size for size in shape)
