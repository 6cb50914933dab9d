"""Score every run, compare the models, and judge the paper's claims."""

import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file

import layout

from qhead.base.files import read_json
from qhead.stats.classification.widths import read_times
from qhead.stats.references import read_references
from qhead.stats.results import Results, Run
from qhead.stats.scores import Floats
from qhead.stats.settings import StatsSettings
from qhead.stats.write import write_metrics
from qhead.tables.dataset import Dataset

REFERENCES = Path("references.csv")
STUDY_2_TIMES = Path("../../benchmarks/results/classification.json")


def main() -> None:
    settings = layout.params("stats", StatsSettings)
    paper = layout.params("study", dict[str, Any]).get("paper")
    names = layout.params("data", dict[str, Any])
    datasets = {name: Dataset.load(layout.SPLITS / name) for name in names}
    paws = paws_probabilities(datasets)
    runs = [
        Run.load(run.folder, run.design, paws[f"{run.design.name}/{run.seed}/{run.dataset}"])
        for run in layout.runs()
    ]
    # DVC cannot restore a stage whose outputs are kept in git, so the slow ones write elsewhere.
    shutil.copytree(
        layout.MEASURES, layout.METRICS, dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    write_metrics(
        layout.METRICS,
        Results(datasets, runs),
        settings,
        encoder_parameters={
            name: read_json(layout.EMBEDDINGS / name / "encoder.json")["parameters"]
            for name, dataset in datasets.items()
            if dataset.schema.kind != "numeric"
        },
        paper_name=paper,
        references=read_references(REFERENCES, datasets),
        times=read_times(STUDY_2_TIMES) if paper == "classification" else [],
    )


def paws_probabilities(datasets: dict[str, Dataset]) -> dict[str, dict[str, Floats]]:
    """By run, then split. The splits decide, since an earlier study may have left the file."""
    by_run: dict[str, dict[str, Floats]] = defaultdict(dict)
    if any((dataset.rows["split"] == "paws").any() for dataset in datasets.values()):
        for key, probabilities in load_file(layout.PAWS).items():
            run, _, split = key.rpartition("/")
            by_run[run][split] = probabilities
    return by_run


if __name__ == "__main__":
    layout.execute(main)
