"""Write the report, and print the results."""

from pathlib import Path

import layout

from qhead.base.files import read_json, write_text
from qhead.report.page import render
from qhead.report.settings import StudySettings
from qhead.report.study import Rows, Study
from qhead.report.terminal import results
from qhead.stats.columns import COLUMNS, FURTHER
from qhead.stats.settings import StatsSettings

MEASURES = ("entanglement", "hardware", "transpiled", "gradient_variance")
TABLES = (*COLUMNS.keys() - {"headline_curve"}, *FURTHER, *MEASURES)
# Only study 1 has these two.
REFERENCES = Path("references.csv")
TIMINGS = Path("benchmarks/results/prediction.json")


def main() -> None:
    # Only some studies have the further tables, or a `hardware` or `gradients` stage.
    paths = {name: layout.METRICS / f"{name}.csv" for name in TABLES}
    tables = {name: Rows.read(path) if path.is_file() else Rows() for name, path in paths.items()}
    names = tables["models"].distinct("dataset")
    study = Study(
        settings=layout.params("study", StudySettings),
        alpha=layout.params("stats", StatsSettings).alpha,
        tables=tables,
        summaries={name: read_json(layout.SPLITS / name / "summary.json") for name in names},
        encoders={name: read_json(layout.EMBEDDINGS / name / "encoder.json") for name in names},
        design=layout.design(tables["models"].where(under_study=True)[0]["model"]),
        references=references(names) if REFERENCES.is_file() else Rows(),
        timings=read_json(TIMINGS) if TIMINGS.is_file() else None,
    )
    write_text(layout.REPORT, render(study))
    print(f"{results(study)}\n\nReport: {layout.REPORT.resolve()}")


def references(names: list[str]) -> Rows:
    # These load SciPy, which the report has no other use for.
    from qhead.tables.dataset import Dataset
    from qhead_papers.paraphrase.references import read_references

    datasets = {name: Dataset.load(layout.SPLITS / name) for name in names}
    return Rows(run.model_dump() for run in read_references(REFERENCES, datasets))


if __name__ == "__main__":
    layout.execute(main)
