"""What a kind of model must know: its settings, and how to fit, predict, save and load."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from qhead.base.errors import QheadError
from qhead.base.settings import Settings
from qhead.circuits.description import Circuit
from qhead.models.design import Design
from qhead.training.examples import Examples, History

Floats = NDArray[np.floating]
State = dict[str, NDArray[Any]]


class Task(NamedTuple):
    """One fit. Every class occurs in `train`, and `validation` may be empty. No row is a test's."""

    design: Design
    seed: int
    classes: int
    train: Examples
    validation: Examples


class Unavailable(QheadError):
    """A model that cannot be derived from this circuit. The study goes on, and says why."""


class Model(ABC):
    """One model, fitted or not. A subclass is a kind, and `models/kinds.py` lists them."""

    class Options(Settings):
        """The keys of this kind's block. The driver expands a list of values into a search."""

    # Values to search for each key that the block leaves out.
    grid: ClassVar[Mapping[str, Sequence[Any]]] = {}
    has_circuit: ClassVar[bool] = False  # takes a `circuit` block, and can have controls
    is_derived: ClassVar[bool] = False  # takes `of`, and its options from `options_for`
    is_random: ClassVar[bool] = True  # if not, one fit serves every seed
    uses_gradients: ClassVar[bool] = False  # reads the `train` block beyond `class_weighted`
    stops_early: ClassVar[bool] = False  # so it gets validation rows even under `search_folds`
    # Scales its own inputs, and so by default reads a table's columns as they are.
    scales_inputs: ClassVar[bool] = False
    features: ClassVar[str] = "pca"  # the feature set that it otherwise reads by default
    keeps_rows: ClassVar[bool] = True  # its state may hold training rows, so it is not published

    history = History()
    seed = 0  # of whatever is random in a prediction, such as shots

    def __init__(self, design: Design, inputs: int, classes: int) -> None:
        self.design, self.inputs, self.classes = design, inputs, classes
        self.options: Any = self.Options(**design.options)

    @classmethod
    def grid_for(cls, with_circuit: bool) -> Mapping[str, Sequence[Any]]:
        """A kind overrides this if its `no_circuit` control has other settings to search."""
        return cls.grid

    @classmethod
    def list_options(cls, block: Mapping[str, Any]) -> Collection[str]:
        """Keys that `Options` does not declare, but whose one value is a list and no search."""
        return ()

    @classmethod
    def options_for(cls, circuit: Circuit) -> dict[str, Any]:
        """What a derived kind or a `no_circuit` control takes from the circuit that it lacks."""
        return {}

    @classmethod
    def fit_all(cls, tasks: Sequence[Task]) -> Iterator[Self]:
        """A fitted model for each task, in order. A kind overrides this to share their work."""
        for task in tasks:
            model = cls(task.design, task.train.features.shape[1], task.classes)
            model.fit(task.train, task.validation, task.seed)
            yield model

    def fit(self, train: Examples, validation: Examples, seed: int) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define fit or fit_all.")

    @abstractmethod
    def probabilities(self, features: Floats) -> Floats:
        """`(rows, inputs)` to `(rows, classes)`. A row's answer does not depend on the others."""

    @abstractmethod
    def state(self) -> State:
        """All that was fitted, as numeric arrays."""

    @abstractmethod
    def load_state(self, state: State) -> None:
        """Undo `state`, on a new model of the same design."""

    @property
    def size(self) -> int:
        """How many numbers were fitted."""
        return sum(array.size for array in self.state().values())
