"""A model as params.yaml names it, and as it is once every reference is resolved."""

from typing import Annotated, Any, Literal

from pydantic import PositiveFloat, PositiveInt

from qhead.base.settings import Name, Settings, one_of
from qhead.circuits.description import Circuit
from qhead.circuits.settings import CircuitSettings, Execution

Role = Literal["circuit", "control", "baseline", "rule"]

ROLES: dict[str, Role] = {
    "hybrid": "circuit",
    "no_circuit": "control",
    "separable": "control",
    "frozen": "control",
    "mlp": "baseline",
    "ensemble": "baseline",
    "lstm": "baseline",
    "gru": "baseline",
    "attention": "baseline",
    "cnn": "baseline",
    "majority": "rule",
    "logistic": "rule",
    "cosine": "rule",
}


class Design(Settings):
    """All that decides a model's runs, apart from the data, the seed and the `train` block."""

    name: Name
    kind: Annotated[str, one_of(ROLES)]
    of: Name | None = None  # the circuit model that a control is derived from
    features: Name = "pca"
    hidden: tuple[PositiveInt, ...] = ()  # widths: of an MLP, or of the layers ahead of a circuit
    dressed: bool = False  # one linear layer on each side of the circuit, and nothing else
    datasets: tuple[Name, ...] = ()  # those that it is trained on
    learning_rate: PositiveFloat | None = None  # in place of the `train` block's
    qubits: PositiveInt | None = None
    circuit: Circuit | None = None
    execution: Execution = Execution()
    settings: CircuitSettings | None = None  # what `circuit` was built from, for the reader

    @property
    def role(self) -> Role:
        return ROLES[self.kind]


def circuit_fields(settings: CircuitSettings) -> dict[str, Any]:
    """The part of a design that a `model` block decides."""
    return {
        "qubits": settings.qubits,
        "circuit": settings.describe(),
        "execution": settings.execution,
        "settings": settings,
    }
