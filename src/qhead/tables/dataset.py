"""Labelled, split rows: the one shape that every source is brought to."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from qhead.base.files import read_json, write_json
from qhead.tables.schema import Schema


@dataclass(frozen=True)
class Dataset:
    """`rows` has the columns `split`, `label`, and `input_0`, `input_1`, ... in the schema's order.

    The splits are train, validation and test, then any further test sets under their own names.
    """

    rows: pd.DataFrame
    schema: Schema
    dropped: dict[str, int] = field(default_factory=dict)  # rows left out, by reason
    dropped_lines: dict[str, list[int]] = field(default_factory=dict)  # the first few of each

    @property
    def inputs(self) -> pd.DataFrame:
        return self.rows[[f"input_{index}" for index in range(len(self.schema.columns))]]

    def save(self, folder: Path) -> None:
        dropped = {"dropped": self.dropped, "dropped_lines": self.dropped_lines}
        write_json(folder / "dataset.json", {"schema": self.schema.model_dump(), **dropped})
        self.rows.to_parquet(folder / "rows.parquet", index=False)

    @classmethod
    def load(cls, folder: Path) -> "Dataset":
        description = read_json(folder / "dataset.json")
        rows = pd.read_parquet(folder / "rows.parquet")
        return cls(rows, Schema(**description.pop("schema")), **description)
