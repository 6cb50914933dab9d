"""What the kinds that use no gradients have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qhead.models.model import Floats, Model
from qhead.training.examples import Examples, class_weights

LEAST_PROBABILITY = 1e-15
LEAST_LEAD = 1e-3
LOG_SHARPNESS = (-5.0, 7.0)


@contextmanager
def one_thread() -> Iterator[None]:
    """The thread count changes how sums round, and a study spreads whole fits over the cores."""
    with _thread_pools().limit(limits=1):
        yield


@cache
def _thread_pools() -> Any:
    import sklearn  # noqa: F401 - it loads the libraries whose pools are listed here, once
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def row_weights(model: Model, labels: NDArray[np.int64]) -> Floats | None:
    """What each row counts for, or None if all count the same."""
    is_weighted = model.design.train.class_weighted
    return class_weights(labels, model.classes)[labels] if is_weighted else None


def at_most(examples: Examples, rows: int) -> Examples:
    """A fixed random sample of about `rows`, with each class in proportion and none lost."""
    labels = examples.labels
    if len(labels) <= rows:
        return examples
    order = np.random.default_rng(0).permutation(len(labels))
    quotas = -(-np.bincount(labels) * rows // len(labels))
    kept = [order[labels[order] == label][:quota] for label, quota in enumerate(quotas)]
    return examples.take(np.sort(np.concatenate(kept)))


def in_parts(rows: NDArray, size: int) -> list[NDArray]:
    """Consecutive parts of at most `size` rows. No rows make one empty part."""
    return np.split(rows, range(size, len(rows), size))


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True), dtype=np.float64)
    return np.maximum(odds / odds.sum(axis=1, keepdims=True), LEAST_PROBABILITY)


def led_by(answers: NDArray[np.integer], scores: Floats) -> Floats:
    """The scores, with that of each row's answer raised above the others where it was not."""
    is_answer = answers[:, None] == np.arange(scores.shape[1])
    rival = np.where(is_answer, -np.inf, scores).max(axis=1, keepdims=True)
    return np.where(is_answer, np.maximum(scores, rival + LEAST_LEAD), scores)


def fit_sharpness(scores: Floats, labels: NDArray[np.int64], weights: Floats | None) -> float:
    """The inverse temperature that makes `softmax(sharpness * scores)` fit the labels best.

    It is positive, so it changes no answer. The targets are Platt's: a class seen n times is
    given (n + 1) / (n + 2), so a few rows that are all right do not make a model certain.
    """
    from scipy.optimize import minimize_scalar

    classes = scores.shape[1]
    doubt = 1 / (np.bincount(labels)[labels, None] + 2)
    targets = np.where(labels[:, None] == np.arange(classes), 1 - doubt, doubt / (classes - 1))
    gaps = scores - scores.max(axis=1, keepdims=True)
    expected = (targets * gaps).sum(axis=1)
    unit = float(-gaps.mean()) or 1.0

    def loss(log_sharpness: float) -> float:
        sharpness = np.exp(log_sharpness) / unit
        losses = np.log(np.exp(sharpness * gaps).sum(axis=1)) - sharpness * expected
        return np.average(losses, weights=weights)

    return float(np.exp(minimize_scalar(loss, bounds=LOG_SHARPNESS).x) / unit)
