"""A support vector machine on any kernel, and on the RBF kernel as a kind of its own."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainValidator, PositiveFloat, PositiveInt

from qhead.base.settings import Settings, one_of
from qhead.models.model import Floats, Model, State, Task
from qhead.models.scaling import SCALINGS, InputMap, Reduction
from qhead.models.solving import (
    at_most,
    fit_sharpness,
    in_parts,
    led_by,
    one_thread,
    row_weights,
    softmax,
)

Points = NDArray[np.inexact]  # rows as a kernel compares them
NUMBERS_AT_ONCE = 2**22


def _gamma(value: Any) -> float | str:
    """A number, `scale`, or a multiple such as `0.1*scale`."""
    text = re.sub(r"^scale$", "1*scale", str(value).replace(" ", ""))
    number = text.removesuffix("*scale")
    if not (re.fullmatch(r"(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", number) and float(number) > 0):
        raise ValueError(f"{value} is not a positive number, scale, or a multiple like 0.1*scale.")
    return float(number) if number == text else text


Gamma = Annotated[float | str, PlainValidator(_gamma)]


def resolve_gamma(gamma: float | str, points: Points, inputs: int) -> float:
    """`scale` is scikit-learn's: one over the number of inputs times the points' variance."""
    if isinstance(gamma := _gamma(gamma), float):
        return gamma
    variance = float(points.var())
    return float(gamma.removesuffix("*scale")) / (inputs * variance if variance > 1e-20 else 1)


def rbf(points: Points, others: Points, gamma: float) -> Floats:
    centre = others.mean(axis=0)  # far from the origin, the squares below would lose their digits
    points, others = points - centre, others - centre
    gram = points @ (2 * gamma * others.T)
    gram -= gamma * np.square(points).sum(axis=1, keepdims=True)
    gram -= gamma * np.square(others).sum(axis=1)
    return np.exp(gram, out=gram)


class Margins(NamedTuple):
    """libsvm's solution, with a machine for each pair of classes."""

    counts: NDArray[np.integer]  # of each class's support vectors, which are in class order
    coefficients: Floats  # (classes - 1, support vectors): against each other class
    intercepts: Floats  # (pairs,)

    def scores(self, gram: Floats) -> Floats:
        """Each class's worst margin against another, led by the class with the most votes."""
        classes, ends = len(self.counts), self.counts.cumsum()
        blocks = map(slice, ends - self.counts, ends)
        sums = np.stack([gram[:, b] @ self.coefficients[:, b].T for b in blocks], axis=1)
        first, second = np.triu_indices(classes, 1)
        pairs = sums[:, first, second - 1] + sums[:, second, first] + self.intercepts
        margins = np.full((len(gram), classes, classes), np.inf)
        margins[:, first, second], margins[:, second, first] = pairs, -pairs
        return led_by((margins > 0).sum(axis=2).argmax(axis=1), margins.min(axis=2))


class KernelMachine(Model):
    """An SVM. Its kernel is the RBF unless a subclass says otherwise.

    Its probabilities are a softmax of its margins, at a temperature fitted on validation rows.
    """

    class Options(Settings):
        C: PositiveFloat = 1.0
        gamma: Gamma = "scale"
        scaling: Annotated[str, one_of(SCALINGS)] = "standard"
        # An SVM's cost grows with the square of its rows, or faster, so it takes a sample of more.
        max_rows: PositiveInt = 5_000

    scales_inputs = True
    keeps_rows = True  # its support vectors

    input_map: InputMap
    gamma: float
    support: Floats  # mapped inputs, which are far smaller than their states
    margins: Margins
    sharpness: float
    reduction: Reduction = "components"

    @property
    def width(self) -> int:
        """Of the inputs, once mapped."""
        return self.inputs

    def draw(self, seed: int) -> Hashable:
        """Fix whatever is random in `embed`. Models that return the same embed rows alike."""
        return None

    def embed(self, inputs: Floats) -> Points:
        return inputs.astype(np.float64)

    def gram(self, points: Points, others: Points) -> Floats:
        return rbf(points, others, self.gamma)

    @classmethod
    def fit_all(cls, tasks: Sequence[Task]) -> Iterator[Self]:
        models = [cls(task.design, task.train.features.shape[1], task.classes) for task in tasks]
        keys = [
            (
                *map(id, (*task.train, *task.validation)),
                (model.width, model.reduction, model.options.scaling, model.options.max_rows),
                model.draw(task.seed),
            )
            for model, task in zip(models, tasks, strict=True)
        ]
        waiting = defaultdict(list)
        for key, model in zip(keys, models, strict=True):
            waiting[key].append(model)
        for key, model, task in zip(keys, models, tasks, strict=True):
            if key in waiting:
                with one_thread():
                    cls._fit_together(waiting.pop(key), task)
            yield model

    @staticmethod
    def _fit_together(models: Sequence["KernelMachine"], task: Task) -> None:
        """Fit models that embed rows alike. Those with one gamma share their Gram matrices too."""
        from sklearn.svm import SVC

        first, rows = models[0], models[0].options.max_rows
        train = at_most(task.train, rows)
        held_out = at_most(task.validation, rows) if len(task.validation.labels) else train
        first.input_map = InputMap.fit(
            task.train, first.options.scaling, first.width, first.reduction
        )
        inputs = first._mapped(train.features)
        points, held_points = first.embed(inputs), first.embed(first._mapped(held_out.features))
        by_gamma = defaultdict(list)
        for model in models:
            model.input_map = first.input_map
            model.gamma = resolve_gamma(model.options.gamma, points, model.width)
            by_gamma[model.gamma].append(model)
        for alike in by_gamma.values():
            gram, held_gram = alike[0].gram(points, points), alike[0].gram(held_points, points)
            for model in alike:
                machine = SVC(C=model.options.C, kernel="precomputed")
                machine.fit(gram, train.labels, row_weights(model, train.labels))
                sign = -1 if task.classes == 2 else 1  # scikit-learn turns a lone pair round
                model.margins = Margins(
                    machine.n_support_, sign * machine.dual_coef_, sign * machine.intercept_
                )
                model.support = inputs[machine.support_]
                scores = model.margins.scores(held_gram[:, machine.support_])
                weights = row_weights(model, held_out.labels)
                model.sharpness = fit_sharpness(scores, held_out.labels, weights)

    def probabilities(self, features: Floats) -> Floats:
        support = self.embed(self.support)
        widest = max(*support.shape, self.classes**2)
        parts = in_parts(self._mapped(features), max(1, NUMBERS_AT_ONCE // widest))
        scores = [self.margins.scores(self.gram(self.embed(part), support)) for part in parts]
        return softmax(self.sharpness * np.concatenate(scores))

    def _mapped(self, features: Floats) -> Floats:
        return self.input_map(features).astype(np.float32)

    def state(self) -> State:
        numbers = {"gamma": np.array([self.gamma]), "sharpness": np.array([self.sharpness])}
        return self.input_map.state() | self.margins._asdict() | numbers | {"support": self.support}

    def load_state(self, state: State) -> None:
        self.input_map, self.support = InputMap.from_state(state), state["support"]
        self.margins = Margins(*(state[name] for name in Margins._fields))
        self.gamma, self.sharpness = state["gamma"].item(), state["sharpness"].item()

    @property
    def size(self) -> int:
        return self.margins.coefficients.size + self.margins.intercepts.size


class SVM(KernelMachine):
    """A support vector machine with the RBF kernel."""

    grid: ClassVar = {"gamma": ("0.1*scale", "scale", "10*scale"), "C": (1.0, 10.0, 100.0)}
    is_random = False
