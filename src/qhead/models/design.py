"""A model on one data set, with every reference resolved and every setting at one value."""

from typing import Any, Literal

from pydantic import Field, PositiveInt

from qhead.base.settings import Name, Settings
from qhead.circuits.description import Circuit
from qhead.circuits.settings import CircuitSettings, Execution
from qhead.training.settings import TrainSettings

# What a model is in the comparison. Baselines and rules are the classical opponents.
Role = Literal["circuit", "control", "baseline", "rule"]


class Design(Settings):
    """All that decides a fit, apart from the rows and the seed."""

    name: Name
    kind: str  # as params.yaml spells it
    role: Role = "baseline"
    of: Name | None = None  # the circuit model that this one is derived from
    of_kind: str | None = None  # for a control: that model's kind, whose class it shares
    features: Name = "pca"
    options: dict[str, Any] = Field(default_factory=dict)  # the kind's own settings
    train: TrainSettings = TrainSettings()
    circuit: Circuit | None = None
    # The circuit's inputs and outputs. What `no_circuit` puts in its place has the same.
    circuit_widths: tuple[int, PositiveInt] | None = None
    execution: Execution = Execution()
    settings: CircuitSettings | None = None  # what `circuit` was built from, for the reader
