"""The networks around a circuit. Their controls are the same classes on a changed design."""

from collections.abc import Hashable, Mapping, Sequence
from math import ceil, inf
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from qhead.base.settings import Settings
from qhead.circuits.description import Circuit
from qhead.circuits.encoded import after_encoding
from qhead.circuits.execution import Execution
from qhead.models.model import State, Task
from qhead.models.networks.network import Network
from qhead.models.scaling import REDUCTIONS, SCALINGS, InputMap, Reduction, Scaling
from qhead.training.examples import Examples
from qhead.training.settings import FEWEST_UPDATES

if TYPE_CHECKING:
    from qhead.models.networks.heads import Head

# The first angles: normal with deviation 0.01 or 1, uniform over a whole turn or to 1, or zero.
Start = Literal["small", "normal", "uniform", "unit", "zeros"]
# What a bare circuit's starts take in turn. No one of them suits every circuit.
VARIED: tuple[Start, ...] = ("uniform", "small", "uniform", "normal")
TRIAL_UPDATES = 200
MOST_KEPT_AMPLITUDES = 2**22  # in the encoded states of one set of rows


class Hybrid(Network):
    """A circuit between two small networks."""

    has_circuit = True

    class Options(Settings):
        hidden: tuple[PositiveInt, ...] = (32,)  # widths of the layers ahead of the circuit
        dressed: bool = False  # one linear layer on each side of the circuit, and nothing else
        start: Start = "small"

    def build(self) -> "Head":
        from qhead.models.networks.circuit_heads import hybrid

        return hybrid(self.design, self.inputs, self.classes, **dict(self.options))


class BareCircuit(Network):
    """The circuit as the model: features go straight in, and the measurement is the answer.

    The log-odds of each class against the first are a trained scale on each output, plus a bias.
    They start as one output each: for two classes, the first.

    A small circuit's loss has many local minima, so each run tries several `starts` briefly, and
    trains from the one with the lowest validation loss.
    """

    has_circuit = True
    scales_inputs = True
    grid: ClassVar[Mapping[str, Sequence[Any]]] = {"scaling": SCALINGS, "reduction": REDUCTIONS}
    attempt = 0  # which of its seed's starts it has

    class Options(Settings):
        scaling: Scaling = "standard"
        reduction: Reduction = "components"
        start: Start | Literal["varied"] = "varied"
        starts: PositiveInt = 8
        weights: NonNegativeInt = 0  # for `no_circuit`: the size of the circuit that it replaces

    @classmethod
    def options_for(cls, circuit: Circuit) -> dict[str, Any]:
        return {"weights": circuit.weight_count}

    def build(self) -> "Head":
        from qhead.models.networks.circuit_heads import bare

        start = self.options.start
        start = VARIED[self.attempt % len(VARIED)] if start == "varied" else start
        return bare(self.design, self.inputs, self.classes, start, self.options.weights)

    def untrained_head(self, seed: int) -> "Head":
        """With the start that this model chose, and its scaling."""
        own_seed = np.random.SeedSequence([seed, self.attempt]).generate_state(1).item()
        head = super().untrained_head(own_seed)
        if "head" in vars(self):
            head[0] = self.head[0]
        return head

    def state(self) -> State:
        return super().state() | {"attempt": np.array([self.attempt])}

    def load_state(self, state: State) -> None:
        weights = dict(state)
        self.attempt = weights.pop("attempt").item()
        super().load_state(weights)

    @classmethod
    def _untrained(cls, tasks: Sequence[Task]) -> list[Self]:
        models = super()._untrained(tasks)
        trials: list[tuple[Self, Self, Task]] = []
        for model, task in zip(models, tasks, strict=True):
            if (starts := model.options.starts) > 1:
                brief = _trial(task, starts)
                for attempt, trial in enumerate(super()._untrained([task] * starts)):
                    trial.attempt = attempt
                    trials.append((model, trial, brief))
        cls._train([trial for _, trial, _ in trials], [brief for *_, brief in trials])
        lowest = dict.fromkeys(models, inf)
        for model, trial, _ in trials:
            for epoch in trial.history.curve:  # it has one, unless it diverged
                if epoch.validation_loss < lowest[model]:
                    lowest[model], model.attempt = epoch.validation_loss, trial.attempt
        return models

    def _prepare(
        self, task: Task, shared: dict[Hashable, Any]
    ) -> tuple["Head", Examples, Examples]:
        arrays, scaling = self._arrays(), self.options.scaling
        matrix, shift = arrays["front.matrix"], arrays["front.shift"]
        key = id(task.train), id(task.validation), scaling, self.options.reduction, len(shift)
        if key not in shared:
            mapping = InputMap.fit(task.train, scaling, len(shift), self.options.reduction)
            shared[key] = (
                mapping,
                *(
                    Examples(mapping(features).astype(task.train.features.dtype), labels)
                    for features, labels in (task.train, task.validation)
                ),
            )
        (matrix[:], shift[:]), train, validation = shared[key]
        circuit, rows = self.design.circuit, len(train.labels) + len(validation.labels)
        is_small = circuit and rows << circuit.qubits <= MOST_KEPT_AMPLITUDES
        is_direct = self.design.execution == Execution()
        if not (halves := circuit and is_small and is_direct and after_encoding(circuit)):
            return self.head[1:], train, validation  # type: ignore[return-value]
        from qhead.models.networks.circuit_heads import encoded, from_states

        if (key, halves.encoding) not in shared:
            shared[key, halves.encoding] = [encoded(halves, own) for own in (train, validation)]
        train, validation = shared[key, halves.encoding]
        return from_states(halves, self.head), train, validation


def _trial(task: Task, starts: int) -> Task:
    """One short epoch. A run that is allowed few updates has its trials cut to match."""
    settings = task.design.train
    allowed = settings.epochs * (settings.updates_per_epoch or FEWEST_UPDATES)
    brief = {"epochs": 1, "updates_per_epoch": min(TRIAL_UPDATES, ceil(allowed / starts))}
    design = task.design.model_copy(update={"train": settings.model_copy(update=brief)})
    return task._replace(design=design)
