"""The feature sets. Each is fitted on training rows, and its state is a few named arrays."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from qhead.features.plus import apply_plus, fit_plus
from qhead.features.projection import (
    Array,
    cosines,
    deviations,
    moments,
    principal_axes,
    table_axes,
)
from qhead.features.rows import Rows, State
from qhead.features.settings import FeatureSettings


class FeatureSet(NamedTuple):
    fit: Callable[[Rows, FeatureSettings], State]
    apply: Callable[[Rows, State], Array]


def fit_pca(train: Rows, settings: FeatureSettings) -> State:
    count = settings.pca.components
    if train.texts:
        if count is None:
            return {}
        mean, covariance = moments(train)
        return {"mean": mean, "axes": principal_axes(covariance, count)}
    (numbers,) = train.sides()
    state = {"mean": numbers.mean(axis=0), "scale": deviations(numbers)}
    if count is not None and numbers.shape[1] > count:
        standard = (numbers - state["mean"]) / state["scale"]
        state["axes"] = table_axes(standard, count)
    return state


def apply_pca(rows: Rows, state: State) -> Array:
    sides = (rows.sides() - state.get("mean", 0.0)) / state.get("scale", 1.0)
    if "axes" in state:
        sides = sides @ state["axes"]
    if len(sides) == 1:
        return sides[0]
    first, second = sides
    return (first * second + np.abs(first - second)) / 2


def fit_offsets(train: Rows, settings: FeatureSettings) -> State:
    """Columns stay as given, but for one whose offset would leave float32 few digits to vary."""
    (numbers,) = train.sides()
    mean = numbers.mean(axis=0)
    return {"offset": np.where(np.abs(mean) > 1000 * deviations(numbers), mean, 0.0)}


FEATURE_SETS = {
    "columns": FeatureSet(fit_offsets, lambda rows, state: rows.sides()[0] - state["offset"]),
    "pca": FeatureSet(fit_pca, apply_pca),
    "cosine": FeatureSet(lambda train, settings: {}, lambda rows, state: cosines(rows)[:, None]),
    "plus": FeatureSet(fit_plus, apply_plus),
}
