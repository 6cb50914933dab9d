"""The training loop: Adam on cross-entropy, keeping the epoch with the best validation loss."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import islice
from math import ceil, inf, isfinite
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from qhead.base.errors import QheadError
from qhead.base.progress import progress
from qhead.models.head import Head
from qhead.training.adam import FlatAdam
from qhead.training.settings import TrainSettings

# In an epoch. With fewer, patience runs out on a small table before learning has begun.
FEWEST_UPDATES = 30


class Rows(NamedTuple):
    features: Tensor
    labels: Tensor


class Epoch(NamedTuple):
    epoch: int
    train_loss: float
    validation_loss: float
    validation_accuracy: float


class History(NamedTuple):
    curve: list[Epoch]
    best_epoch: int
    updates: int


def train(
    head: Head, rows: Rows, validation: Rows, settings: TrainSettings, batch_size: int, label: str
) -> History:
    """Train `head` in place, drawing on torch's generator. `label` names the run to the user."""
    optimiser = FlatAdam(head.trained_parameters, settings.learning_rate)
    weights = class_weights(rows) if settings.class_weighted else None
    one_pass = batch_count(len(rows.labels), batch_size)
    updates = settings.updates_per_epoch or max(one_pass, FEWEST_UPDATES)
    batches = shuffled_batches(rows, batch_size)
    curve: list[Epoch] = []
    best_loss, best_epoch, best_state = inf, 0, {}

    with progress(None, label, total=settings.epochs * updates, unit="step") as bar:
        for epoch in range(1, settings.epochs + 1):
            head.train()
            train_loss = 0.0
            for features, labels in islice(batches, updates):
                loss = cross_entropy(head(features), labels, weights)
                optimiser.descend(loss)
                train_loss += finite(loss, label) / updates
                bar.update()

            logits = head.logits(validation.features)
            validation_loss = finite(cross_entropy(logits, validation.labels, weights), label)
            accuracy = (logits.argmax(dim=1) == validation.labels).double().mean().item()
            curve.append(Epoch(epoch, train_loss, validation_loss, accuracy))

            if validation_loss < best_loss:
                best_loss, best_epoch = validation_loss, epoch
                best_state = deepcopy(head.state_dict())
            elif epoch - best_epoch >= settings.patience:
                break

    head.load_state_dict(best_state)
    return History(curve, best_epoch, len(curve) * updates)


def batch_count(rows: int, batch_size: int) -> int:
    """A last batch of one row, which BatchNorm cannot take, joins the batch before it."""
    return ceil((rows - 1) / batch_size)


def shuffled_batches(rows: Rows, batch_size: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Pass after pass over the rows, each in a new order."""
    count = len(rows.labels)
    cuts = [batch_size * index for index in range(1, batch_count(count, batch_size))]
    while True:
        order = torch.randperm(count)
        features, labels = rows.features[order], rows.labels[order]
        yield from zip(features.tensor_split(cuts), labels.tensor_split(cuts), strict=True)


def class_weights(rows: Rows) -> Tensor:
    """Weights under which every class counts the same."""
    counts = rows.labels.bincount()
    return (counts.sum() / (len(counts) * counts)).to(rows.features.dtype)


def finite(loss: Tensor, label: str) -> float:
    value = loss.item()
    if not isfinite(value):
        raise QheadError(f"{label}: the loss became {value}. Lower train.learning_rate.")
    return value
