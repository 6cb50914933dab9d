"""What the kinds that are trained by gradient share: a torch head, and training in stacks."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from qhead.base.errors import QheadError
from qhead.models.model import Floats, Model, State, Task
from qhead.training.examples import Examples

if TYPE_CHECKING:
    from qhead.models.networks.heads import Head

# Options that change a head's values, but not its shape.
SHAPELESS = {"start", "starts", "scaling", "reduction"}


class Network(Model):
    """A subclass says how to `build` its head, from the layers that `training/passes/` knows."""

    uses_gradients = True
    stops_early = True
    keeps_rows = False

    @abstractmethod
    def build(self) -> "Head":
        """A new head, with weights from torch's generator."""

    @cached_property
    def head(self) -> "Head":
        """The torch module, from `(rows, inputs)` to logits."""
        return self.untrained_head(self.seed)

    def untrained_head(self, seed: int) -> "Head":
        """The head that training starts from with this seed."""
        from qhead.training.repeatable import repeatable

        with repeatable(seed):
            return self.build().eval()

    @classmethod
    def fit_all(cls, tasks: Sequence[Task]) -> Iterator[Self]:
        models = cls._untrained(tasks)
        cls._train(models, tasks)
        _refuse_divergence(tasks, models)
        yield from models

    @classmethod
    def _untrained(cls, tasks: Sequence[Task]) -> list[Self]:
        models = [cls(task.design, task.train.features.shape[1], task.classes) for task in tasks]
        for model, task in zip(models, tasks, strict=True):
            model.seed = task.seed
        return models

    @classmethod
    def _train(cls, models: Sequence[Self], tasks: Sequence[Task]) -> None:
        from qhead.training.runs import ActiveRun
        from qhead.training.together import train

        runs, stacks = [], defaultdict(list)
        shared: dict[Hashable, Any] = {}
        for model, task in zip(models, tasks, strict=True):
            if task.train.features.dtype == np.float64:
                model.head.double()
            head, rows, validation = model._prepare(task, shared)
            if task.design.train.stop_on == "training" or not len(validation.labels):
                validation = rows
            runs.append(
                run := ActiveRun(head, task.seed, task.classes, rows, validation, task.design.train)
            )
            batch = run.batch_size, rows.features.shape[1], rows.features.dtype
            # A PennyLane device takes one run at a time, so a stack would only hold more memory.
            apart = None if task.design.execution.backend == "fast" else run
            stacks[task.design.name, model._shape(), batch, apart].append(run)
        for (name, *_), alike in stacks.items():
            train(alike, name)
        for model, run in zip(models, runs, strict=True):
            model.history = run.history

    def fit(self, train: Examples, validation: Examples, seed: int) -> None:
        (fitted,) = self.fit_all([Task(self.design, seed, self.classes, train, validation)])
        vars(self).update(vars(fitted))

    def _prepare(
        self, task: Task, shared: dict[Hashable, Any]
    ) -> tuple["Head", Examples, Examples]:
        """The part of the head to train, and the training and validation rows as it reads them."""
        return self.head, task.train, task.validation

    def _shape(self) -> tuple:
        design, options = self.design, self.options.model_dump_json(exclude=SHAPELESS)
        circuit = design.circuit, design.circuit_widths, design.execution
        return design.kind, self.classes, options, circuit

    def probabilities(self, features: Floats) -> Floats:
        from qhead.training.repeatable import repeatable

        with repeatable(self.seed):
            return self.head.probabilities(features)

    def state(self) -> State:
        return {name: array.copy() for name, array in self._arrays().items()}

    def load_state(self, state: State) -> None:
        if any(state[name].dtype == np.float64 for name in state if name.endswith("bias")):
            self.head.double()
        arrays = self._arrays()
        for name in sorted(arrays.keys() | state.keys()):
            if name not in arrays or name not in state or state[name].shape != arrays[name].shape:
                raise RuntimeError(f"{name} is missing, unexpected or of another shape.")
            arrays[name][...] = state[name]

    def _arrays(self) -> State:
        """Views of the head's tensors. Positions are saved under their layer's name."""
        tensors = self.head.state_dict()
        return {name.removesuffix(".vectors"): tensor.numpy() for name, tensor in tensors.items()}

    @property
    def size(self) -> int:
        return self.head.size


def _refuse_divergence(tasks: Sequence[Task], models: Sequence[Network]) -> None:
    """A search may lose some of its candidates, but not all."""
    searches: dict[Hashable, dict[Hashable, Task | None]] = defaultdict(dict)
    for task, model in zip(tasks, models, strict=True):
        candidates = searches[task.design.name, id(task.train)]
        candidate = model._shape(), model.options, task.design.train
        candidates[candidate] = task if model.history.diverged else candidates.get(candidate)
    for candidates in searches.values():
        if all(candidates.values()) and (failed := next(iter(candidates.values()))):
            circuit = failed.design.circuit
            formulas = ", or keep the inputs where the circuit's formulas are defined"
            raise QheadError(
                f"{failed.design.name}, seed {failed.seed}: the loss stopped being finite. "
                f"Lower train.learning_rate{formulas if circuit and circuit.formulas else ''}."
            )
