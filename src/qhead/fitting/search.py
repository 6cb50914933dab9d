"""The one way that settings are chosen: fit every candidate, and judge it on rows that it lacked.

On a validation split the lowest log loss wins, since that tells candidates apart on far fewer rows
than accuracy needs. In folds the highest accuracy wins, and log loss parts ties: every training row
counts there, and a model that has no rows to calibrate on would be misjudged by its loss.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from qhead.base.partitions import FINAL
from qhead.fitting.contender import Candidate
from qhead.fitting.partitions import Partitions
from qhead.fitting.seeds import SEARCH_SEED
from qhead.models.design import Design
from qhead.models.kinds import model_class
from qhead.models.model import Floats, Model, Task
from qhead.training.examples import Examples, class_weights

LEAST_PROBABILITY = 1e-7
STOPPING_SHARE = 0.15  # of the training rows, where there is no validation split to stop on


class Trial(NamedTuple):
    settings: str
    validation_loss: float
    validation_accuracy: float  # with classes weighted as in training
    chosen: bool = False


class Choice(NamedTuple):
    task: Task
    trials: tuple[Trial, ...] = ()
    model: Model | None = None  # the task, if the search fitted it


def fit_tasks(tasks: Sequence[Task]) -> Iterator[tuple[int, Model]]:
    """Each task's place and its fitted model. A kind gets all of its tasks at once."""
    places = defaultdict(list)
    for place, task in enumerate(tasks):
        places[model_class(task.design)].append(place)
    for kind, own in places.items():
        yield from zip(own, kind.fit_all([tasks[place] for place in own]), strict=True)


def choose(
    candidates: Sequence[Candidate], features: Mapping[str, Partitions]
) -> dict[str, Choice]:
    """For the final model, and for each fold's."""
    designs = [candidate.design for candidate in candidates]
    rows = features[designs[0].features]
    partitions, in_folds = [FINAL, *rows.folds], bool(rows.searches(FINAL))

    @cache  # kinds share work between tasks that hold the very same arrays
    def fitted_on(name: str, partition: str, stops_early: bool) -> tuple[Examples, Examples]:
        splits = features[name].splits[partition]
        if not in_folds:
            return splits["train"], splits["validation"]
        # A fold is fitted as the final model will be, so the rows that judge it do not stop it.
        return splits["train"].part(STOPPING_SHARE * stops_early, np.random.RandomState(0))

    def task(design: Design, partition: str) -> Task:
        stops_early = model_class(design).stops_early and design.train.stop_on == "validation"
        own = fitted_on(design.features, partition, stops_early)
        return Task(design, SEARCH_SEED, rows.classes, *own)

    if len(designs) == 1:
        return {partition: Choice(task(designs[0], partition)) for partition in partitions}
    fits = [
        (partition, index, inner)
        for partition, index in product(partitions, range(len(designs)))
        for inner in rows.searches(partition) or [partition]
    ]
    tasks = [task(designs[index], inner) for _, index, inner in fits]
    sums = {partition: np.zeros((len(designs), 3)) for partition in partitions}
    best: dict[str, tuple[float, int, Model]] = {}
    for place, model in fit_tasks(tasks):
        partition, index, inner = fits[place]
        judges = features[model.design.features].splits[inner]["validation"]
        sums[partition][index] += (found := _judge(model, tasks[place], judges))
        rank = found[0] / found[2], index
        if not in_folds and (partition not in best or rank < best[partition][:2]):
            best[partition] = *rank, model

    choices = {}
    for partition, own in sums.items():
        losses, accuracies = (own[:, :2] / own[:, 2:]).T
        winner = np.lexsort((losses, -accuracies.round(9) * in_folds))[0]
        trials = tuple(
            Trial(candidate.settings, losses[i].item(), accuracies[i].item(), bool(i == winner))
            for i, candidate in enumerate(candidates)
        )
        fitted = None if in_folds else best[partition][2]
        choices[partition] = Choice(task(designs[winner], partition), trials, fitted)
    return choices


def _judge(model: Model, task: Task, rows: Examples) -> Floats:
    """Summed over the rows: the log loss, the right answers, and what each row counts for."""
    shares = np.nan_to_num(model.probabilities(rows.features).astype(np.float64))
    shares *= not model.history.diverged
    weights = np.ones(len(shares))
    if task.design.train.class_weighted:
        weights = class_weights(task.train.labels, task.classes)[rows.labels]
    of_label = shares[np.arange(len(shares)), rows.labels]
    is_right = (shares.argmax(axis=1) == rows.labels) & (of_label > 0)
    surprise = -np.log(np.maximum(of_label, LEAST_PROBABILITY))
    return np.array([weights @ surprise, weights @ is_right, weights.sum()])
