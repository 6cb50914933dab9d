"""A model's runs on one data set: searched in each partition, fitted for each seed, and scored."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qhead.base.partitions import FINAL
from qhead.fitting.contender import Candidate
from qhead.fitting.partitions import Partitions
from qhead.fitting.search import Choice, Trial, choose, fit_tasks
from qhead.models.kinds import model_class
from qhead.models.model import Floats, Model, Task
from qhead.models.saved import Description, SavedModel


class FittedRun(NamedTuple):
    """One seed's final model. Under cross-validation the test answers are its folds' models'."""

    saved: SavedModel
    probabilities: dict[str, Floats]  # by split
    trials: dict[str, tuple[Trial, ...]]  # by partition


def fit_runs(
    candidates: Sequence[Candidate],
    seeds: Sequence[int],
    dataset: str,
    features: Mapping[str, Partitions],
    unscored: Collection[str] = (),
) -> list[FittedRun]:
    """A run for each seed. `features` holds the rows under each feature set that is named."""
    rows = features[candidates[0].design.features]
    choices = choose(candidates, features)
    models = _fit_seeds(choices, seeds)

    def answers(model: Model, partition: str, split: str) -> Floats:
        examples = features[model.design.features].splits[partition][split]
        return model.probabilities(examples.features).astype(np.float32)

    runs = []
    for seed in seeds:
        own = {partition: models[partition, seed] for partition in choices}
        scored = rows.final.keys() - {"train", *unscored}
        probabilities = {split: answers(own[FINAL], FINAL, split) for split in sorted(scored)}
        if rows.folds:
            tested = [answers(own[fold], fold, "test") for fold in rows.folds]
            probabilities["test"] = rows.in_row_order(tested)
        threshold = None
        if rows.classes == 2 and "validation" in probabilities:
            labels = rows.final["validation"].labels
            threshold = best_f1_threshold(probabilities["validation"][:, 1], labels)
        converged = all(
            model.history.converged and not model.history.diverged for model in own.values()
        )
        description = Description.of(own[FINAL], seed, dataset, converged, threshold)
        trials = {partition: choice.trials for partition, choice in choices.items()}
        runs.append(FittedRun(SavedModel(description, own[FINAL]), probabilities, trials))
    return runs


def best_f1_threshold(scores: Floats, labels: NDArray[np.integer]) -> float:
    """The cut, midway between two scores, above which calling rows positive has the best F1."""
    values, ranks = np.unique(-scores.astype(np.float64), return_inverse=True)
    called, hits = np.bincount(ranks).cumsum(), np.bincount(ranks, weights=labels).cumsum()
    best = np.argmax(hits / (called + labels.sum()))
    return float(-(values[best] + np.append(values, 0.0)[best + 1]) / 2)


def _fit_seeds(choices: Mapping[str, Choice], seeds: Sequence[int]) -> dict[tuple[str, int], Model]:
    models: dict[tuple[str, int], Model] = {}
    pending: list[tuple[str, Sequence[int], Task]] = []
    for partition, (task, _, searched) in choices.items():
        if model_class(task.design).is_random:
            pending += [(partition, [seed], task._replace(seed=seed)) for seed in seeds]
        elif searched is None:
            pending.append((partition, seeds, task))
        else:
            models |= {(partition, seed): searched for seed in seeds}
    for place, model in fit_tasks([task for *_, task in pending]):
        partition, served, _ = pending[place]
        models |= {(partition, seed): model for seed in served}
    return models
