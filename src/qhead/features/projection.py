"""Principal axes, found exactly from a covariance that is summed chunk by chunk."""

import numpy as np
from numpy.typing import NDArray

from qhead.features.rows import Rows

Array = NDArray[np.float64]


def moments(rows: Rows) -> tuple[Array, Array]:
    """Mean and covariance of the vectors, each counted as often as it appears."""
    totals = [chunk.sides().sum(axis=(0, 1)) for chunk in rows.chunks()]
    mean = np.sum(totals, axis=0) / rows.index.size
    scatter = np.zeros((len(mean), len(mean)))
    for chunk in rows.chunks():
        centred = chunk.sides().reshape(-1, len(mean)) - mean
        scatter += centred.T @ centred
    return mean, scatter / rows.index.size


def principal_axes(covariance: Array, count: int) -> Array:
    """`(width, count)`, or fewer columns when the data span fewer directions."""
    variances, axes = np.linalg.eigh(covariance)
    # An axis along which nothing varied is an accident of rounding.
    spanned = max(int(np.sum(variances > variances[-1] * 1e-10)), 1)
    axes = axes[:, ::-1][:, : min(count, spanned)]
    return _oriented(axes)


def table_axes(centred: Array, count: int) -> Array:
    """A table with more columns than rows takes them from the smaller matrix, that of its rows."""
    if centred.shape[1] <= max(len(centred), 1000):
        return principal_axes(centred.T @ centred / len(centred), count)
    axes = centred.T @ principal_axes(centred @ centred.T, count)
    return _oriented(axes / np.linalg.norm(axes, axis=0))


def _oriented(axes: Array) -> Array:
    largest = axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])]
    return axes * np.sign(largest)


def deviations(values: Array) -> Array:
    """What to divide each column by. A constant column is left alone."""
    return np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1.0)


def cosines(rows: Rows) -> Array:
    first, second = rows.sides()
    norms = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return (first * second).sum(axis=1) / np.where(norms > 0, norms, 1.0)
