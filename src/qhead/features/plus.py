"""The `plus` features of a pair: what the paper's feature discards. No label shapes them."""

from math import ceil

import numpy as np

from qhead.features.comparison import compare
from qhead.features.projection import Array, cosines, moments, principal_axes
from qhead.features.rows import Rows, State
from qhead.features.settings import FeatureSettings
from qhead.features.words import Reader, fit_weights

ROWS_FOR_SCALES = 10_000
# Every column is of order one. A measure that is nearly always zero must not be blown up.
LEAST_DEVIATION = 0.1
# The heads have no weight decay, so a column's deviation stands in for a prior: they learn first
# from the cosine, and last from the many weak components that say what the pair is about.
COSINE_DEVIATION = 3.0
COMPONENT_DEVIATION = 0.2


def fit_plus(train: Rows, settings: FeatureSettings) -> State:
    assert settings.plus
    mean, covariance = moments(train)
    state = {"mean": mean, "axes": principal_axes(covariance, settings.plus.components)}
    # Distinct texts, so that the weights say nothing of how often a text was asked about.
    state |= fit_weights([train.texts[text] for text in np.unique(train.index)])

    columns = _columns(train[:: ceil(len(train) / ROWS_FOR_SCALES)], state)
    wanted = np.ones(columns.shape[1])
    wanted[:2] = COSINE_DEVIATION
    wanted[len(wanted) - state["axes"].shape[1] :] = COMPONENT_DEVIATION
    gain = wanted / np.maximum(columns.std(axis=0), LEAST_DEVIATION)
    return state | {"centre": columns.mean(axis=0), "gain": gain}


def apply_plus(rows: Rows, state: State) -> Array:
    return (_columns(rows, state) - state["centre"]) * state["gain"]


def _columns(rows: Rows, state: State) -> Array:
    """The cosine in two forms, four lengths, the measures of the words, then the components."""
    read = Reader(state).read
    measures = [
        list(compare(read(rows.texts[first]), read(rows.texts[second])).values())
        for first, second in rows.index.tolist()
    ]
    cosine = cosines(rows)
    first, second = rows.sides() - state["mean"]
    components = (first + second) @ state["axes"]
    return np.column_stack(
        [
            cosine,
            -np.log(1.01 - cosine),  # spreads out the near copies
            *_log_energies(first + second, state["axes"]),
            *_log_energies(first - second, state["axes"]),
            np.array(measures, np.float64),
            components,
        ]
    )


def _log_energies(vectors: Array, axes: Array) -> tuple[Array, Array]:
    """Squared length along the principal axes, the common topics, and across them, the rare."""
    along = np.square(vectors @ axes).sum(axis=1)
    across = np.square(vectors).sum(axis=1) - along
    return np.log(along + 0.002), np.log(across + 0.002)
