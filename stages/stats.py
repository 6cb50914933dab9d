"""Score every run, compare the models, and judge the paper's claims."""

import shutil
from pathlib import Path
from typing import Any

import layout

from qhead.base.files import read_json
from qhead.base.settings import read_settings
from qhead.stats.analysis import analyse
from qhead.stats.claims.evidence import PaperStudy
from qhead.stats.runs import Run, read_rows
from qhead.stats.settings import StatsSettings
from qhead.tables.dataset import Dataset


def main() -> None:
    params = read_settings(layout.PARAMS, dict[str, Any])
    paper = params.get("study", {}).get("paper")
    datasets = {name: Dataset.load(layout.SPLITS / name) for name in params["data"]}
    evaluated = layout.evaluated()
    runs = [
        Run.load(run.folder, run.design, evaluated[f"{run.design.name}/{run.seed}/{run.dataset}"])
        for run in layout.runs()
    ]
    # DVC cannot restore a stage whose outputs are kept in git, so the slow ones write elsewhere.
    shutil.copytree(
        layout.MEASURES, layout.METRICS, dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    analysis = analyse(
        datasets,
        runs,
        layout.params("stats", StatsSettings),
        absent=layout.absent(),
        entanglement=read_rows(layout.MEASURES / "entanglement.csv"),
        training_scores=read_rows(layout.MEASURES / "training_scores.csv"),
        encoder_parameters={
            name: read_json(layout.EMBEDDINGS / name / "encoder.json")["parameters"]
            for name, dataset in datasets.items()
            if dataset.schema.kind != "numeric"
        },
        paper=PaperStudy(paper, params, Path()) if paper else None,
    )
    analysis.write(layout.METRICS)


if __name__ == "__main__":
    layout.execute(main)
