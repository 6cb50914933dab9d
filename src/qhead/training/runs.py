"""One run in a stack: its rows, its random numbers, its learning curve, and when it stops."""

from math import ceil, inf, isfinite

import numpy as np
from numpy.typing import NDArray
from torch import nn

from qhead.training.examples import Epoch, Examples, History, class_weights
from qhead.training.settings import FEWEST_UPDATES, TrainSettings

# The cap came too soon if the validation loss was falling by this much an epoch, over the last
# quarter of the run or its last ten epochs, whichever is shorter.
STILL_IMPROVING = 0.001
LAST_EPOCHS = 10


class ActiveRun:
    """Training leaves `head` with the weights of the best epoch, and the record in `history`."""

    def __init__(
        self,
        head: nn.Module,
        seed: int,
        classes: int,
        train: Examples,
        validation: Examples,
        settings: TrainSettings,
    ) -> None:
        self.head, self.train, self.validation, self.settings = head, train, validation, settings
        rows = len(train.labels)
        assert isinstance(settings.batch_size, int), "choose the data set's batch size first"
        self.batch_size = min(settings.batch_size, rows)
        one_pass = ceil(rows / self.batch_size)
        self.updates = settings.updates_per_epoch or max(one_pass, FEWEST_UPDATES)
        self._pass: NDArray[np.intp] | int = rows
        self.train_weights = self.validation_weights = np.ones(classes)
        if settings.class_weighted:
            self._pass = _repeat_rare_rows(train.labels, self.batch_size)
            self.train_weights = class_weights(train.labels[self._pass], classes)
            self.validation_weights = class_weights(train.labels, classes)
        self._shuffler, self.noise = np.random.default_rng(seed).spawn(2)
        self._waiting = np.empty(0, np.intp)
        self.history = History()
        self.train_loss = 0.0  # summed over this epoch's updates
        self._best_loss, self._counted_loss, self._counted_epoch = inf, inf, 0

    def batches(self, count: int) -> NDArray[np.intp]:
        """`(count, batch_size)` rows, from pass after pass over them, each in a new order.

        A batch may span two passes. All are then full, so runs on any number of rows can stack.
        """
        wanted = count * self.batch_size
        while len(self._waiting) < wanted:
            self._waiting = np.concatenate([self._waiting, self._shuffler.permutation(self._pass)])
        drawn, self._waiting = self._waiting[:wanted], self._waiting[wanted:]
        return drawn.reshape(count, -1)

    def end_epoch(self, loss: float, accuracy: float) -> bool:
        """Record the validation scores, and say whether they are the best so far."""
        train_loss, self.train_loss = self.train_loss / self.updates, 0.0
        if not isfinite(train_loss + loss):
            self.history = self.history._replace(diverged=True)
            return False
        epoch = len(self.history.curve) + 1
        curve = (*self.history.curve, Epoch(epoch, train_loss, loss, accuracy))
        if loss < self._counted_loss - self.settings.min_improvement:
            self._counted_loss, self._counted_epoch = loss, epoch
        is_best, self._best_loss = loss < self._best_loss, min(loss, self._best_loss)
        best_epoch = epoch if is_best else self.history.best_epoch
        self.history = History(curve, best_epoch, epoch * self.updates)
        if epoch == self.settings.epochs and not self._is_out_of_patience:
            last = min(ceil(epoch / 4), LAST_EPOCHS)
            before = min((point.validation_loss for point in curve[:-last]), default=inf)
            has_settled = before - self._best_loss < STILL_IMPROVING * last
            self.history = self.history._replace(converged=has_settled)
        return is_best

    @property
    def has_stopped(self) -> bool:
        is_at_cap = len(self.history.curve) == self.settings.epochs
        return is_at_cap or self._is_out_of_patience or self.history.diverged

    @property
    def _is_out_of_patience(self) -> bool:
        return len(self.history.curve) - self._counted_epoch >= self.settings.patience


def _repeat_rare_rows(labels: NDArray[np.int64], batch_size: int) -> NDArray[np.intp]:
    """Rows for one pass, in which each class is common enough for about two rows of a batch.

    A weight alone fails a class that most batches lack: BatchNorm treats a batch that holds it
    unlike all others, and prediction does not.
    """
    counts = np.bincount(labels)
    enough = min(2 * len(labels) // batch_size, counts.max())
    return np.arange(len(labels)).repeat(np.maximum(1, enough // counts[labels]))
