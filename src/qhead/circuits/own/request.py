"""What a user states about a circuit of their own."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from qhead.circuits.ansatzes import encoding_circuit
from qhead.circuits.description import Circuit
from qhead.circuits.execution import Execution


class Request(NamedTuple):
    """Whatever is None is left to the circuit."""

    qubits: int | None = None
    layers: int | None = None
    encoding: str = "angle"
    repeats: int = 1
    inputs: int | None = None
    offered: int | None = None  # the length of the rows at hand, which it need not take
    weight_shape: tuple[int, ...] | Mapping[str, Any] | None = None
    input_argument: tuple[str, ...] | None = None
    observables: tuple[str, ...] | None = None
    execution: Execution | None = None

    def encoded(self, qubits: int) -> Circuit:
        """What comes ahead of a circuit that takes no inputs itself."""
        circuit = encoding_circuit(qubits, self.encoding, self.repeats, self.inputs or self.offered)
        if self.inputs not in (None, circuit.inputs):
            raise ValueError(
                f"follows {self.encoding} encoding, which takes {circuit.inputs} inputs here, "
                f"not {self.inputs}. Set inputs to null."
            )
        return circuit

    def require_no_encoding(self) -> None:
        if (self.encoding, self.repeats) != ("angle", 1):
            raise ValueError(
                "takes the inputs and encodes them itself, so encoding and repeats would be "
                "ignored. Leave them as angle and 1, or have it take weights alone."
            )
