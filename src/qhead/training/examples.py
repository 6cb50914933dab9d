"""What goes into a fit, and the record that comes out."""

from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Examples(NamedTuple):
    features: NDArray[np.float32]  # (rows, inputs)
    labels: NDArray[np.int64]

    def take(self, rows: Any) -> "Examples":
        return Examples(self.features[rows], self.labels[rows])

    def part(self, share: float, random: np.random.RandomState) -> tuple["Examples", "Examples"]:
        """The rest, and that share of each class. Unlike scikit-learn, it takes a class of one."""
        held_out = np.zeros(len(self.labels), dtype=bool)
        for label in np.unique(self.labels):
            members = random.permutation(np.flatnonzero(self.labels == label))
            held_out[members[: min(ceil(share * len(members)), len(members) - 1)]] = True
        return self.take(~held_out), self.take(held_out)


class Epoch(NamedTuple):
    epoch: int
    train_loss: float
    validation_loss: float
    validation_accuracy: float


class History(NamedTuple):
    curve: tuple[Epoch, ...] = ()
    best_epoch: int = 0
    updates: int = 0
    converged: bool = True  # false if it was still improving when it reached the cap
    diverged: bool = False  # its loss stopped being finite, and it stopped at its best epoch so far


def class_weights(labels: NDArray[np.int64], classes: int) -> NDArray[np.float64]:
    """Weights under which every class counts the same, and whose mean over the rows is one."""
    counts = np.bincount(labels, minlength=classes)
    return len(labels) / (np.count_nonzero(counts) * np.maximum(counts, 1))
