"""Small tasks for the kinds of model that use no gradients."""

import numpy as np

from qhead.models.design import Design
from qhead.models.model import Task
from qhead.training.examples import Examples
from qhead.training.settings import TrainSettings


def examples(rows, classes=2, columns=3, seed=0):
    """Noisy classes, each rarer than the last, in columns of unlike scales."""
    generator = np.random.default_rng(seed)
    features = generator.normal(size=(rows, columns))
    signal = features[:, 0] + np.sin(2 * features[:, 1]) + 0.5 * generator.normal(size=rows)
    edges = np.quantile(signal, np.sqrt(np.arange(1, classes) / classes))
    features = features * np.arange(1, columns + 1) + 1
    return Examples(features.astype(np.float32), np.digitize(signal, edges))


def task(classes=2, seed=0, weighted=False, circuit=None, widths=None, rows=120, **options):
    design = Design(
        name="tried",
        kind="any",
        options=options,
        train=TrainSettings(class_weighted=weighted),
        circuit=circuit,
        circuit_widths=widths,
    )
    return Task(design, seed, classes, examples(rows, classes), examples(60, classes, seed=1))


def fitted(kind, *arguments, **keywords):
    return next(kind.fit_all([task(*arguments, **keywords)]))
