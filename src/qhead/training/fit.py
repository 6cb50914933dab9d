"""From a design, a seed and rows to a fitted model."""

import numpy as np
from numpy.typing import NDArray

from qhead.models.heads import build_head, repeatable
from qhead.models.saved import Description, SavedModel
from qhead.models.settings import Design
from qhead.training.loop import Epoch, History, Rows, train
from qhead.training.settings import TrainSettings
from qhead.training.solve import solve


def fit(
    design: Design, seed: int, dataset: str, rows: Rows, validation: Rows, settings: TrainSettings
) -> tuple[SavedModel, list[Epoch]]:
    """The model and its learning curve. Every class must occur in `rows`."""
    inputs, classes = rows.features.shape[1], int(rows.labels.max()) + 1
    head = build_head(design, inputs, classes, seed).to(rows.features.dtype)
    if design.learning_rate:
        settings = settings.model_copy(update={"learning_rate": design.learning_rate})

    with repeatable(seed):
        if design.role == "rule":
            solve(head, rows, validation, settings.class_weighted)
            history = History(curve=[], best_epoch=0, updates=0)
        else:
            label = f"{design.name}, seed {seed}, {dataset}"
            batch_size = settings.batch_size_for(dataset)
            history = train(head, rows, validation, settings, batch_size, label)
        threshold = None
        if classes == 2:
            scores = head.probabilities(validation.features.numpy())[:, 1]
            threshold = best_f1_threshold(scores, validation.labels.numpy())

    description = Description(
        seed=seed,
        dataset=dataset,
        inputs=inputs,
        classes=classes,
        parameters=head.size,
        best_epoch=history.best_epoch,
        epochs=len(history.curve),
        updates=history.updates,
        tuned_threshold=threshold,
        design=design,
    )
    return SavedModel(description, head), history.curve


def best_f1_threshold(scores: NDArray[np.floating], labels: NDArray[np.integer]) -> float:
    """The cut, midway between two scores, above which calling rows positive has the best F1."""
    values, ranks = np.unique(-scores.astype(np.float64), return_inverse=True)
    called, hits = np.bincount(ranks).cumsum(), np.bincount(ranks, weights=labels).cumsum()
    best = np.argmax(hits / (called + labels.sum()))
    return float(-(values[best] + np.append(values, 0.0)[best + 1]) / 2)
