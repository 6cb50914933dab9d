"""Everything that the `stats` stage writes."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from qhead.base.files import write_csv, write_json
from qhead.stats import ranking, tables
from qhead.stats.classification import claims as classification_claims
from qhead.stats.classification import paper as classification_paper
from qhead.stats.classification.widths import TrainingTime, width_rows
from qhead.stats.columns import COLUMNS, FURTHER
from qhead.stats.comparisons import comparison_rows, pairwise_rows
from qhead.stats.correlations import correlation_rows
from qhead.stats.depth import Depths
from qhead.stats.evidence import Evidence, Transpiled
from qhead.stats.ledger import ledger
from qhead.stats.paraphrase import claims as paraphrase_claims
from qhead.stats.paraphrase import paper as paraphrase_paper
from qhead.stats.records import read_records
from qhead.stats.references import ReferenceRun
from qhead.stats.results import Results, Row
from qhead.stats.settings import StatsSettings

PAPERS = {
    "paraphrase": (paraphrase_paper.figures, paraphrase_claims.CLAIMS),
    "classification": (classification_paper.figures, classification_claims.CLAIMS),
}


def write_metrics(
    folder: Path,
    results: Results,
    settings: StatsSettings,
    *,
    encoder_parameters: Mapping[str, int],
    paper_name: str | None,
    references: list[ReferenceRun],
    times: list[TrainingTime],
) -> None:
    """`folder` already holds entanglement.csv, and the files of any other measuring stage."""
    entanglement = _read_by_run(folder / "entanglement.csv")
    depths = Depths(results, settings)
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
        "depth": depths.rows(entanglement),
        "depth_by_size": depths.interactions(),
        "depth_correlations": depths.correlations(entanglement),
        "ranking": ranking.ranking_rows(results, settings),
        "ranking_pairs": ranking.pair_rows(results, settings),
    }
    if (training_scores := folder / "training_scores.csv").is_file():
        rows["splits"] = tables.split_rows(results, _read_by_run(training_scores))
    if paper_name == "classification":
        rows["widths"] = width_rows(results)
        rows["training_times"] = [time.model_dump() for time in times]
    if paper_name:
        figures, rules = PAPERS[paper_name]
        evidence = Evidence(
            results,
            settings,
            correlations,
            encoder_parameters,
            references,
            read_records(folder / "transpiled.csv", Transpiled),
            times,
        )
        rows["paper"] = [figure._asdict() for figure in figures()]
        rows["claims"], rows["claim_parts"] = ledger(rules, evidence)
    for name, columns in COLUMNS.items():
        write_csv(folder / f"{name}.csv", rows.get(name, ()), columns)
    for name, columns in FURTHER.items():
        if found := list(rows.get(name, ())):
            write_csv(folder / f"{name}.csv", found, columns)
    write_json(folder / "summary.json", tables.summary(results, comparisons))


def _read_by_run(path: Path) -> pd.DataFrame:
    index = ["dataset", "model", "seed"]
    return pd.read_csv(path, index_col=index, keep_default_na=False, na_values=[""])
