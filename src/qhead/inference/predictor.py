"""A saved model applied to raw rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import ValidationError

from qhead.base.errors import QheadError
from qhead.base.settings import explain
from qhead.circuits.settings import Execution
from qhead.features.featuriser import Featuriser
from qhead.models.saved import SavedModel, load_model
from qhead.tables.cells import as_text
from qhead.tables.settings import Format
from qhead.tables.unlabelled import input_columns, read_inputs, usable_inputs

Threshold = float | Literal["tuned"] | None


def load(
    folder: str | PathLike[str],
    backend: str | None = None,
    shots: int | None = None,
    *,
    trust_code: bool = False,
) -> "Predictor":
    """Open a saved model. Its circuit runs as in training, unless `backend` or `shots` is given.

    A model of a user's own kind opens only with `trust_code`, since that runs its class.
    """
    saved = load_model(Path(folder), _execution(backend, shots), trust_code)
    return Predictor(saved, Featuriser.load(Path(folder)))


class Predictor:
    def __init__(self, saved: SavedModel, featuriser: Featuriser) -> None:
        (self.description, self.model), self.featuriser = saved, featuriser
        self.schema = self.featuriser.schema
        self.columns = ["prediction", *(f"p_{name}" for name in self.schema.classes)]

    @property
    def head(self) -> Any:
        """The torch module, for a kind that has one."""
        return self.model.head  # type: ignore[attr-defined]

    def predict(
        self, rows: str | PathLike[str] | pd.DataFrame | Iterable[Any], threshold: Threshold = None
    ) -> pd.DataFrame:
        """`prediction` and each class's probability, with a row for each of `rows`.

        `rows` is a file, a data frame or dicts with the study's columns, or a list of texts, of
        pairs or of rows in the table's order. A row that cannot be read gets missing values.
        """
        if isinstance(rows, str | PathLike):
            chunks = list(self.stream(Path(rows), threshold=threshold))
            return pd.concat(chunks or [pd.DataFrame(columns=self.columns)], ignore_index=True)
        return self._predict(self._inputs(rows), self._cut(threshold), self.description.seed)

    def stream(
        self,
        file: Path,
        columns: Sequence[str] = (),
        threshold: Threshold = None,
        format: Format | None = None,
        sheet: str | None = None,
    ) -> Iterator[pd.DataFrame]:
        """Predictions for a file of any size, in chunks that are indexed by its lines."""
        cut, chunks = self._cut(threshold), read_inputs(file, self.schema, columns, format, sheet)
        seeded = enumerate(chunks, start=self.description.seed)
        return (self._predict(chunk, cut, seed) for seed, chunk in seeded)

    def _predict(self, inputs: pd.DataFrame, cut: float | None, seed: int) -> pd.DataFrame:
        usable = inputs.notna().any(axis=1).to_numpy()
        shares = np.full((len(inputs), len(self.schema.classes)), np.nan)
        if usable.any():
            features = self.featuriser.transform(inputs[usable])
            self.model.seed = seed
            shares[usable] = self.model.probabilities(features)
        labels = shares.argmax(axis=1) if cut is None else (shares[:, 1] > cut).astype(int)
        names = pd.Series(np.array(self.schema.classes)[labels], inputs.index, dtype=str)
        table = pd.DataFrame(shares, inputs.index, self.columns[1:])
        table.insert(0, "prediction", names.where(np.isfinite(shares).all(axis=1)).array)
        return table

    def _inputs(self, rows: pd.DataFrame | Iterable[Any]) -> pd.DataFrame:
        if not isinstance(rows, pd.DataFrame | pd.Series | Mapping):
            rows = list(rows)
        if isinstance(rows, Mapping) or any(isinstance(row, Mapping | pd.Series) for row in rows):
            rows = pd.DataFrame(rows)  # values that come with names are found by name
        is_named = isinstance(rows, pd.DataFrame) and not isinstance(rows.columns, pd.RangeIndex)
        inputs = input_columns(pd.DataFrame(rows), self.schema, by_place=not is_named)
        if inputs.empty:
            return inputs.iloc[:0]
        # Numbers that are given as text are written as the study's file wrote them.
        decimal = self.schema.format.decimal or "."
        cells = as_text(inputs.reset_index(drop=True), decimal)
        return usable_inputs(cells, self.schema, decimal, "The rows").set_axis(inputs.index)

    def _cut(self, threshold: Threshold) -> float | None:
        if threshold is None:
            return None
        if (classes := len(self.schema.classes)) != 2:
            raise QheadError(f"A threshold needs two classes, and this model has {classes}.")
        if threshold == "tuned":
            if self.description.tuned_threshold is None:
                raise QheadError("This model had no validation rows to tune on. Give a number.")
            return self.description.tuned_threshold
        if isinstance(threshold, str) or not 0 <= threshold <= 1:
            raise QheadError(f"The threshold is a number from 0 to 1, or tuned, not {threshold}.")
        return threshold


def _execution(backend: str | None, shots: int | None) -> Execution | None:
    if backend is None and shots is None:
        return None
    try:
        return Execution(backend=backend or "fast", shots=shots)
    except ValidationError as error:
        raise QheadError(explain(error, "Cannot run the model")) from None
