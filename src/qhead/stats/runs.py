"""What the statistics take from training."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qhead.base.arrays import load_arrays
from qhead.base.files import read_json
from qhead.models.design import Design
from qhead.stats.columns import CURVE, Row
from qhead.stats.scores import Floats


@dataclass(frozen=True)
class Run:
    """One model, trained with one seed on one data set."""

    design: Design
    seed: int
    dataset: str
    parameters: int
    probabilities: Mapping[str, Floats]  # by split
    best_epoch: int = 0
    epochs: int = 0
    curve: Sequence[Sequence[float]] = ()  # for each epoch: its number, then `CURVE`
    converged: bool = True  # false if it was still improving when it reached the cap
    trials: Sequence[Mapping[str, Any]] = ()  # the rows of search.csv

    @classmethod
    def load(cls, folder: Path, design: Design, further: Mapping[str, Floats]) -> "Run":
        """`further` holds the probabilities on splits that were scored after training."""
        # Not through `load_model`, which would import torch.
        saved, search = read_json(folder / "model.json"), folder / "search.csv"
        keys = ("seed", "dataset", "parameters", "best_epoch", "epochs")
        return cls(
            design,
            **{key: saved[key] for key in keys},
            probabilities={**load_arrays(folder / "probabilities.safetensors"), **further},
            curve=pd.read_csv(folder / "curve.csv")[["epoch", *CURVE]].to_numpy().tolist(),
            converged=saved.get("converged", True),
            trials=read_rows(search),
        )


class Measures:
    """A table with a row for some of the runs, such as entanglement.csv."""

    def __init__(self, rows: Iterable[Mapping[str, Any]]) -> None:
        self._rows = {(row["dataset"], row["model"], row["seed"]): row for row in rows}

    def of(self, runs: Sequence[Run], column: str) -> Floats:
        """NaN for a run that was not measured."""
        rows = (self._rows.get((run.dataset, run.design.name, run.seed), {}) for run in runs)
        return np.array([row.get(column) for row in rows], float)

    def means(self, runs: Sequence[Run], columns: Iterable[str]) -> Row:
        return {column: self.of(runs, column).mean() for column in columns}


def read_rows(path: Path) -> list[Row]:
    """The rows of an optional table. Only an empty cell is undefined: `nan` can be a name."""
    if not path.is_file():
        return []
    types = {"dataset": str, "model": str, "settings": str, "fold": "Int64"}
    return pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""]).to_dict("records")
