"""The one way that settings are chosen: fit every candidate, and keep the best on validation."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from qhead.fitting.contender import Candidate
from qhead.fitting.seeds import SEARCH_SEED
from qhead.models.kinds import model_class
from qhead.models.model import Floats, Model, Task
from qhead.training.examples import Examples, class_weights

LEAST_PROBABILITY = 1e-7


class Trial(NamedTuple):
    settings: str
    validation_loss: float
    validation_accuracy: float
    chosen: bool = False


class Choice(NamedTuple):
    task: Task
    trials: tuple[Trial, ...] = ()
    model: Model | None = None  # as fitted in the search


def fit_tasks(tasks: Sequence[Task]) -> Iterator[tuple[int, Model]]:
    """Each task's place and its fitted model. A kind gets all of its tasks at once."""
    places = defaultdict(list)
    for place, task in enumerate(tasks):
        places[model_class(task.design)].append(place)
    for kind, own in places.items():
        yield from zip(own, kind.fit_all([tasks[place] for place in own]), strict=True)


def choose(candidates: Sequence[Candidate], tasks: Mapping[str, list[Task]]) -> dict[str, Choice]:
    """`tasks` holds, for each partition of the rows, a task for each candidate."""
    if len(candidates) == 1:
        return {partition: Choice(own[0]) for partition, own in tasks.items()}
    keys = [(partition, index) for partition in tasks for index in range(len(candidates))]
    flat = [tasks[partition][index]._replace(seed=SEARCH_SEED) for partition, index in keys]
    trials: dict[tuple[str, int], Trial] = {}
    best: dict[str, tuple[float, int, Model]] = {}
    for place, model in fit_tasks(flat):
        partition, index = keys[place]
        trial = trials[partition, index] = _judge(candidates[index].settings, model, flat[place])
        if partition not in best or (trial.validation_loss, index) < best[partition][:2]:
            best[partition] = trial.validation_loss, index, model

    choices = {}
    for partition in tasks:
        _, winner, model = best[partition]
        own = (trials[partition, i]._replace(chosen=i == winner) for i in range(len(candidates)))
        choices[partition] = Choice(tasks[partition][winner], tuple(own), model)
    return choices


def _judge(settings: str, model: Model, task: Task) -> Trial:
    """By log loss, which tells candidates apart on far fewer rows than accuracy needs."""
    shares = model.probabilities(task.validation.features)
    weights = None
    if task.design.train.class_weighted:
        weights = class_weights(task.train.labels, task.classes)[task.validation.labels]
    accuracy = np.mean(shares.argmax(axis=1) == task.validation.labels)
    loss = np.average(_surprise(shares, task.validation), weights=weights)
    if model.history.diverged:
        loss = -np.log(LEAST_PROBABILITY)
    return Trial(settings, float(loss), float(accuracy))


def _surprise(shares: Floats, rows: Examples) -> Floats:
    of_label = np.nan_to_num(shares[np.arange(len(shares)), rows.labels].astype(np.float64))
    return -np.log(np.maximum(of_label, LEAST_PROBABILITY))
