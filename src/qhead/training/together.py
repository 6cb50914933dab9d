"""The training loop: Adam on cross-entropy, for a stack of runs at once. One run is a stack of one.

Runs share nothing but their shape, so each goes as it would have gone alone.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from math import ceil

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from qhead.base.progress import progress
from qhead.training.examples import Examples
from qhead.training.optimiser import Adam
from qhead.training.passes.dense import log_softmax
from qhead.training.repeatable import repeatable
from qhead.training.runs import ActiveRun
from qhead.training.stack import Array, Stack, arrays_of

# The most that the `_numbers` of a stack's runs add up to. More would be no quicker.
STACK_NUMBERS = 2**18
GATHERED_NUMBERS = 2**18  # of features, fetched ahead for several steps
VALIDATION_ROWS = 128  # scored at a time

_thread_pools = cache(ThreadpoolController)


def train(runs: Sequence[ActiveRun], label: str) -> None:
    """Train runs whose heads have one shape and whose batches have one size."""
    width = ceil(len(runs) / ceil(len(runs) * _numbers(runs[0]) / STACK_NUMBERS))
    steps = sum(run.settings.epochs * run.updates for run in runs)
    # Once it has freed a block this large, glibc keeps smaller ones for reuse. Otherwise it hands a
    # step's arrays back to the system, and page faults take up to a third of the next step.
    np.empty(2**24, np.uint8)
    with (
        repeatable(0),
        torch.enable_grad(),
        _thread_pools().limit(limits=1, user_api="blas"),
        np.errstate(all="ignore"),  # a run that diverges is caught by its loss
        progress(None, label, total=steps, unit="step") as bar,
    ):
        for start in range(0, len(runs), width):
            for done in _train_stack(list(runs[start : start + width])):
                bar.update(done)


def _numbers(run: ActiveRun) -> int:
    """Its weights, and a batch at the features and at its widest layer."""
    weights = list(run.head.parameters())
    row = run.train.features.shape[1] + max(len(weight) for weight in weights if weight.ndim)
    return sum(weight.numel() for weight in weights) + run.batch_size * row


def _train_stack(runs: list[ActiveRun]) -> Iterator[int]:
    """Yields the steps that it has taken, or that an early stop has spared it."""
    stack = Stack.of([run.head for run in runs], [run.noise for run in runs])
    adam = Adam(stack, [run.settings.learning_rate for run in runs])
    best = {run: arrays_of(run.head) for run in runs}
    while runs:
        batch_numbers = len(runs) * runs[0].batch_size * runs[0].train.features.shape[1]
        until_epoch_ends = (run.updates - adam.steps % run.updates for run in runs)
        steps = min(ceil(GATHERED_NUMBERS / batch_numbers), *until_epoch_ends)
        _descend(adam, runs, steps)
        yield steps * len(runs)

        due = defaultdict(list)
        for index, run in enumerate(runs):
            if adam.steps % run.updates == 0:
                due[len(run.validation.labels)].append(index)
        for indices in due.values():
            scores = _validate(adam.stack.take(indices), [runs[index] for index in indices])
            for index, loss, accuracy in zip(indices, *scores, strict=True):
                if runs[index].end_epoch(loss, accuracy):
                    adam.stack.copy_out(index, best[runs[index]])

        if stopped := [run for run in runs if run.has_stopped]:
            yield sum(run.settings.epochs * run.updates - adam.steps for run in stopped)
            adam.keep([index for index, run in enumerate(runs) if not run.has_stopped])
            runs = [run for run in runs if not run.has_stopped]


def _descend(adam: Adam, runs: Sequence[ActiveRun], steps: int) -> None:
    batches = [run.train.take(run.batches(steps)) for run in runs]
    features, targets = _gather(batches, [run.train_weights for run in runs])
    # A plain mean of weighted losses. Dividing by each batch's own weights would undo them in a
    # small batch, where a rare row's weight is most of the sum.
    targets /= runs[0].batch_size
    masses, logits = targets.sum(axis=2, keepdims=True), np.empty_like(targets)
    for step in range(steps):
        logits[step], backward = adam.stack(features[step])
        gradient = np.exp(logits[step] - np.maximum.reduce(logits[step], 1, keepdims=True))
        gradient *= masses[step] / np.add.reduce(gradient, 1, keepdims=True)
        gradient -= targets[step]
        backward(gradient)
        adam.step()
    losses = -(targets * log_softmax(logits, axis=2)).sum(axis=(0, 2, 3), dtype=np.float64)
    for run, loss in zip(runs, losses.tolist(), strict=True):
        run.train_loss += loss


def _validate(stack: Stack, runs: Sequence[ActiveRun]) -> tuple[list[float], list[float]]:
    """Each run's weighted mean loss and its accuracy. All have as many validation rows."""
    stack.training, weights = False, [run.validation_weights for run in runs]
    rows, (loss, mass, hits) = len(runs[0].validation.labels), np.zeros((3, len(runs)))
    for start in range(0, rows, VALIDATION_ROWS):
        piece = np.s_[None, start : start + VALIDATION_ROWS]
        (features,), (targets,) = _gather([run.validation.take(piece) for run in runs], weights)
        logits = np.ascontiguousarray(stack(features)[0])
        loss -= (targets * log_softmax(logits, axis=1)).sum(axis=(1, 2))
        mass += targets.sum(axis=(1, 2))
        hits += (logits.argmax(axis=1) == targets.argmax(axis=1)).sum(axis=1)
    return (loss / mass).tolist(), (hits / rows).tolist()


def _gather(batches: Sequence[Examples], class_weights: Sequence[Array]) -> tuple[Array, Array]:
    """From each run's `(steps, rows)` examples, features `(steps, runs, inputs, rows)` and targets
    `(steps, runs, classes, rows)`, which hold a row's weight at its class and zero elsewhere.
    """
    features = np.stack([batch.features for batch in batches], axis=1).mT
    labels = np.stack([batch.labels for batch in batches], axis=1)
    weights = np.array(class_weights, features.dtype)[:, :, None]
    return features, weights * (labels[:, :, None] == np.arange(weights.shape[1])[:, None])
