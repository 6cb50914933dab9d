"""The scores of one run, and how much each test row contributes to them.

`labels` is `(rows,)` of class indices and `probabilities` is `(rows, classes)`. Of two classes the
second is positive. With more, a score is the mean over the classes that the labels hold.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Indices = NDArray[np.integer]

METRICS = (
    "accuracy",
    "precision",
    "recall",
    "f1",
    "specificity",
    "balanced_accuracy",
    "mcc",
    "auroc",
    "macro_f1",
    "weighted_f1",
)


class Scored:
    def __init__(self, labels: Indices, probabilities: Floats) -> None:
        self.labels = labels
        self.probabilities = probabilities
        self.predictions = probabilities.argmax(axis=1)
        classes = probabilities.shape[1]
        cells = np.bincount(labels * classes + self.predictions, minlength=classes**2)
        self.confusion = cells.reshape(classes, classes)  # actual by predicted

        self._hits = self.confusion.diagonal().astype(float)
        self._actual = self.confusion.sum(axis=1).astype(float)
        self._predicted = self.confusion.sum(axis=0).astype(float)
        self._recalls = _share(self._hits, self._actual)
        self._f1s = _share(2 * self._hits, self._actual + self._predicted)
        self._present = np.flatnonzero(self._actual)
        self._averaged = np.array([1]) if classes == 2 else self._present

    @property
    def one_class(self) -> bool:
        """Whether every row got the same answer."""
        return bool(np.count_nonzero(self._predicted) == 1)

    @cached_property
    def scores(self) -> dict[str, float]:
        return {metric: self.score(metric) for metric in METRICS}

    def score(self, metric: str) -> float:
        """NaN if it needs a class that the labels lack."""
        rows, hits, actual = len(self.labels), self._hits, self._actual
        match metric:
            case "accuracy":
                value = hits.sum() / rows
            case "precision":
                value = _share(hits, self._predicted)[self._averaged].mean()
            case "recall":
                value = _share(hits, actual, empty=np.nan)[self._averaged].mean()
            case "f1":
                value = self._f1s[self._averaged].mean()
            case "specificity":
                false_alarms = _share(self._predicted - hits, rows - actual, empty=np.nan)
                value = 1 - false_alarms[self._averaged].mean()
            case "balanced_accuracy":
                value = self._recalls[self._present].mean()
            case "mcc":
                value = self._mcc()
            case "auroc":
                value = self._auroc[0]
            case "macro_f1":
                value = self._f1s[self._present].mean()
            case "weighted_f1":
                value = self._f1s @ actual / rows
            case _:
                raise ValueError(f"No metric is named {metric}.")
        return float(value)

    def influence(self, metric: str) -> Floats:
        """How far the score would fall, to first order, without each row. It sums to zero."""
        labels, predictions = self.labels, self.predictions
        correct = labels == predictions
        match metric:
            case "accuracy":
                return (correct - correct.mean()) / len(labels)
            case "balanced_accuracy":
                surprise = correct - self._recalls[labels]
                return surprise / (self._actual[labels] * len(self._present))
            case "f1" | "macro_f1":
                averaged = self._averaged if metric == "f1" else self._present
                weights = np.zeros_like(self._f1s)
                weights[averaged] = 1 / len(averaged)
                return self._f1_influence(weights)
            case "weighted_f1":
                # A row also moves the weight of its class.
                of_weights = (self._f1s[labels] - self.score(metric)) / len(labels)
                return self._f1_influence(self._actual / len(labels)) + of_weights
            case "auroc":
                return self._auroc[1]
        raise ValueError(f"No influence function for {metric}.")

    def _f1_influence(self, weights: Floats) -> Floats:
        labels, predictions = self.labels, self.predictions
        slopes = _share(weights, self._actual + self._predicted)
        costs = slopes * self._f1s
        return 2 * (labels == predictions) * slopes[labels] - costs[labels] - costs[predictions]

    def _mcc(self) -> float:
        rows, actual, predicted = len(self.labels), self._actual, self._predicted
        spread = np.sqrt((rows**2 - actual @ actual) * (rows**2 - predicted @ predicted))
        return (self._hits.sum() * rows - actual @ predicted) / spread if spread else 0.0

    @cached_property
    def _auroc(self) -> tuple[float, Floats]:
        area, influence = 0.0, np.zeros(len(self.labels))
        if len(self._present) < 2:
            return np.nan, influence
        for index in self._averaged:
            own_area, own_influence = _delong(self.labels == index, self.probabilities[:, index])
            area += own_area
            influence += own_influence
        return area / len(self._averaged), influence / len(self._averaged)


def possible(score: float, metric: str) -> float:
    """Cut the end of an interval back to what the metric can be. It covers the truth as before."""
    return float(np.clip(score, -1 if metric == "mcc" else 0, 1))


def always(answer: int, labels: Indices, classes: int) -> Scored:
    """The run that gives every row the same answer."""
    return Scored(labels, np.broadcast_to(np.eye(classes)[answer], (len(labels), classes)))


def _delong(positive: NDArray[np.bool_], values: Floats) -> tuple[float, Floats]:
    """AUROC and its influence, from each row's place among the other class. Ties count half."""
    distinct, rank = np.unique(values, return_inverse=True)
    positives = np.bincount(rank, positive, len(distinct))
    negatives = np.bincount(rank, ~positive, len(distinct))
    negatives_below = (negatives.cumsum() - negatives / 2) / negatives.sum()
    positives_above = 1 - (positives.cumsum() - positives / 2) / positives.sum()
    area = float((positives * negatives_below).sum() / positives.sum())
    of_positive = (negatives_below - area) / positives.sum()
    of_negative = (positives_above - area) / negatives.sum()
    return area, np.where(positive, of_positive[rank], of_negative[rank])


def _share(part: Floats, whole: Floats, empty: float = 0.0) -> Floats:
    return np.divide(part, whole, out=np.full(len(whole), empty), where=whole > 0)
