"""The inputs of a model that has no trained layer ahead of it: scaled, and fitted to a width."""

from math import pi
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from qhead.models.model import Floats, State
from qhead.training.examples import Examples

Scaling = Literal["as_given", "standard", "angles"]
SCALINGS = get_args(Scaling)
# What stands for a table that is too wide: its first principal components, or its best columns.
Reduction = Literal["components", "columns"]
REDUCTIONS = get_args(Reduction)


class InputMap(NamedTuple):
    """`features @ matrix + shift`. A vector for `matrix` stands for its diagonal."""

    matrix: Floats
    shift: Floats

    @classmethod
    def fit(
        cls,
        train: Examples,
        scaling: Scaling,
        width: int | None = None,
        reduction: Reduction = "components",
    ) -> "InputMap":
        """`angles` spans a quarter turn either side of zero.

        Features wider than `width` are reduced, and narrower ones are padded with zeros.
        """
        rows, columns = train.features.astype(np.float64), train.features.shape[1]
        if width is None or width == columns:
            return cls(*_scale(rows, scaling))
        if width > columns:
            factor, shift = _scale(rows, scaling)
            return cls(
                factor[:, None] * np.eye(columns, width), np.pad(shift, (0, width - columns))
            )
        factor, shift = _scale(rows, "standard")
        if reduction == "columns":
            kept = _best_columns(rows * factor + shift, train.labels, width)
            factor, shift = _scale(rows[:, kept], scaling)
            return cls((np.arange(columns)[:, None] == kept) * factor, shift)
        if scaling == "as_given":
            factor, shift = np.ones(columns), -rows.mean(axis=0)
        centred = rows * factor + shift
        axes = np.linalg.eigh(centred.T @ centred)[1][:, : -width - 1 : -1]
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(width)])
        after, shift_after = _scale(centred @ axes, scaling)
        return cls(factor[:, None] * axes * after, shift @ axes * after + shift_after)

    def __call__(self, features: Floats) -> Floats:
        mapped = features * self.matrix if self.matrix.ndim == 1 else features @ self.matrix
        return mapped + self.shift

    def state(self) -> State:
        return {"inputs.matrix": self.matrix, "inputs.shift": self.shift}

    @classmethod
    def from_state(cls, state: State) -> "InputMap":
        return cls(state["inputs.matrix"], state["inputs.shift"])


def _best_columns(standard: Floats, labels: NDArray[np.int64], count: int) -> NDArray[np.intp]:
    """Those whose means differ most between the classes, as by an F-test. They keep their order."""
    classes = (standard[labels == label] for label in np.unique(labels))
    between = sum(len(rows) * np.square(rows.mean(axis=0)) for rows in classes)
    return np.sort(np.argsort(-between, kind="stable")[:count])


def _scale(rows: Floats, scaling: Scaling) -> tuple[Floats, Floats]:
    """A factor and a shift for each column. A constant column goes to zero."""
    if scaling == "as_given":
        return np.ones(rows.shape[1]), np.zeros(rows.shape[1])
    low, high = rows.min(axis=0), rows.max(axis=0)
    if scaling == "standard":
        centre, spread = rows.mean(axis=0), rows.std(axis=0)
    else:
        centre, spread = (low + high) / 2, (high - low) / pi
    varies = high - low > 1e-9 * np.maximum(np.abs(high), np.abs(low))
    factor = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
    return factor, -centre * factor
