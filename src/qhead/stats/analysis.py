"""From a study's data sets and runs to all of its tables. `compare` and the stage both call it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qhead.base.files import write_csv, write_json
from qhead.stats import describe
from qhead.stats.claims.evidence import Evidence, PaperStudy
from qhead.stats.claims.ledger import paper_tables
from qhead.stats.columns import COLUMNS, FURTHER, Row
from qhead.stats.comparisons import comparison_rows, pairwise_rows
from qhead.stats.correlations import correlation_rows
from qhead.stats.depth import Depths
from qhead.stats.ranking import ranking_rows
from qhead.stats.results import Results
from qhead.stats.runs import Measures, Run
from qhead.stats.settings import StatsSettings
from qhead.stats.summary import summary
from qhead.stats.verdict import verdict_tables
from qhead.tables.dataset import Dataset


@dataclass(frozen=True)
class Analysis:
    """metrics/, in memory. Each row has all of its table's columns, with None where undefined."""

    tables: dict[str, list[Row]]
    summary: Row

    @property
    def verdict(self) -> Row | None:
        """The headline's row of the verdict table. It takes a circuit and a classical model."""
        return next((row for row in self.tables["verdict"] if row["primary"]), None)

    def write(self, folder: Path) -> None:
        for name, rows in self.tables.items():
            write_csv(folder / f"{name}.csv", rows, COLUMNS.get(name, ()))
        write_json(folder / "summary.json", self.summary)


def analyse(
    datasets: Mapping[str, Dataset],
    runs: Iterable[Run],
    settings: StatsSettings,
    *,
    absent: Mapping[str, Mapping[str, str]] | None = None,
    entanglement: Iterable[Mapping[str, Any]] = (),
    training_scores: Iterable[Mapping[str, Any]] = (),
    encoder_parameters: Mapping[str, int] | None = None,
    paper: PaperStudy | None = None,
) -> Analysis:
    """`absent` says, by data set and model, why a control cannot exist.

    `entanglement` and `training_scores` are the rows of those tables, for any runs that have them.
    """
    results, measures = Results(datasets, runs, settings), Measures(entanglement)
    depths = Depths(results, measures)
    comparisons = list(comparison_rows(results))
    curves = list(describe.curve_rows(results))
    headline = (results.primary_set.trained_on, results.subject)
    tables = _finished(
        {
            **verdict_tables(results, comparisons, absent or {}),
            "test_sets": describe.held_out_rows(results),
            "models": describe.model_rows(results, measures, encoder_parameters or {}),
            "runs": describe.run_rows(results, measures),
            "means": describe.mean_rows(results),
            "comparisons": comparisons,
            "pairwise": pairwise_rows(results),
            "confusion": describe.confusion_rows(results),
            "curves": curves,
            "headline_curve": [row for row in curves if (row["dataset"], row["model"]) == headline],
            "correlations": correlation_rows(results, measures),
            "overall": ranking_rows(results),
            "search": describe.search_rows(results),
            "absent": describe.absent_rows(absent or {}),
            "splits": describe.split_rows(results, Measures(training_scores)),
            "depth": depths.rows(),
            "depth_by_size": depths.interactions(),
            "depth_correlations": depths.correlations(),
        }
    )
    if paper:
        tables = _finished(tables | paper_tables(Evidence(paper, datasets, results, tables)))
    return Analysis(tables, summary(results, tables))


def _finished(tables: Mapping[str, Iterable[Row]]) -> dict[str, list[Row]]:
    """The tables that every study has, and any others that have rows."""
    finished: dict[str, list[Row]] = {name: [] for name in COLUMNS}
    for name, rows in tables.items():
        columns = COLUMNS.get(name) or FURTHER.get(name)
        if plain := [{key: _plain(row.get(key)) for key in columns or row} for row in rows]:
            finished[name] = plain
    return finished


def _plain(value: Any) -> Any:
    if pd.isna(value) or value == "":
        return None
    return value.item() if isinstance(value, np.generic) else value
