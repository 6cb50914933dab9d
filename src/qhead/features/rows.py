"""What a feature set reads: each row's inputs as vectors, beside its texts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

ROWS_A_CHUNK = 2048

State = dict[str, NDArray]  # all that a feature set has fitted


@dataclass(frozen=True)
class Rows:
    """Rows as indices into the distinct inputs. A row of numbers is one vector with no text."""

    index: NDArray[np.intp]  # (rows, 2) for pairs, otherwise (rows, 1)
    vectors: NDArray[np.floating]
    texts: list[str]
    categories: NDArray[np.object_] | None = None  # a table's other columns, beside its numbers

    @classmethod
    def of_table(cls, inputs: pd.DataFrame, categorical: int = 0) -> "Rows":
        """The last `categorical` columns hold categories."""
        count = inputs.shape[1] - categorical
        numbers, categories = inputs.iloc[:, :count], inputs.iloc[:, count:]
        index = np.arange(len(inputs))[:, None]
        return cls(index, numbers.to_numpy(np.float64), [], categories.to_numpy(object))

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, which: slice | NDArray) -> "Rows":
        return replace(self, index=self.index[which])

    def chunks(self) -> Iterator["Rows"]:
        for start in range(0, len(self), ROWS_A_CHUNK):
            yield self[start : start + ROWS_A_CHUNK]

    def row_categories(self) -> NDArray[np.object_]:
        assert self.categories is not None, "only a table has categories"
        return self.categories[self.index[:, 0]]

    def sides(self) -> NDArray[np.float64]:
        """The vectors as `(1 or 2, rows, width)`."""
        return self.vectors[self.index.T].astype(np.float64)


def distinct_texts(inputs: pd.DataFrame) -> tuple[NDArray[np.intp], list[str]]:
    """Each cell's index among the distinct texts, and those texts in order of appearance."""
    index, texts = pd.factorize(inputs.to_numpy(object).ravel())
    return index.reshape(inputs.shape), texts.tolist()
