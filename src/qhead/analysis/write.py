"""Everything that the `stats` stage writes."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from qhead.analysis import paper, tables
from qhead.analysis.columns import COLUMNS
from qhead.analysis.comparisons import comparison_rows, pairwise_rows
from qhead.analysis.correlations import correlation_rows
from qhead.analysis.evidence import Evidence, Transpiled
from qhead.analysis.ledger import ledger
from qhead.analysis.records import read_records
from qhead.analysis.references import ReferenceRun
from qhead.analysis.results import Results, Row
from qhead.analysis.settings import StatsSettings
from qhead.base.files import write_csv, write_json


def write_metrics(
    folder: Path,
    results: Results,
    settings: StatsSettings,
    *,
    encoder_parameters: Mapping[str, int],
    with_paper: bool,
    references: list[ReferenceRun],
) -> None:
    """`folder` already holds entanglement.csv, and perhaps transpiled.csv."""
    entanglement = pd.read_csv(
        folder / "entanglement.csv",
        index_col=["dataset", "model", "seed"],
        keep_default_na=False,
        na_values=[""],
    )
    comparisons = list(comparison_rows(results, settings))
    correlations = list(correlation_rows(results, entanglement, settings.alpha))
    curves = list(tables.curve_rows(results))
    headline = (results.primary_set.trained_on, results.subject.name)
    rows: dict[str, Iterable[Row]] = {
        "test_sets": tables.held_out_rows(results),
        "models": tables.model_rows(results, entanglement, encoder_parameters),
        "runs": tables.run_rows(results, entanglement),
        "means": tables.mean_rows(results, settings.alpha),
        "comparisons": comparisons,
        "pairwise": pairwise_rows(results),
        "confusion": tables.confusion_rows(results),
        "curves": curves,
        "headline_curve": [row for row in curves if (row["dataset"], row["model"]) == headline],
        "correlations": correlations,
    }
    if with_paper:
        evidence = Evidence(
            results,
            settings,
            correlations,
            encoder_parameters,
            references,
            read_records(folder / "transpiled.csv", Transpiled),
        )
        rows["paper"] = [figure._asdict() for figure in paper.FIGURES.values()]
        rows["claims"], rows["claim_parts"] = ledger(evidence)
    for name, columns in COLUMNS.items():
        write_csv(folder / f"{name}.csv", rows.get(name, ()), columns)
    write_json(folder / "summary.json", tables.summary(results, comparisons))
