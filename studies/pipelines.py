"""Write this repository's dvc.yaml files from the one definition: python studies/pipelines.py"""

from dataclasses import replace
from pathlib import Path

from qhead.base.files import write_text
from qhead.study.pipeline import Pipeline

ROOT = Path(__file__).resolve().parents[1]


def further(root: str, *measures: str) -> Pipeline:
    """A study whose circuits are all under `rivals`."""
    return Pipeline(
        scripts=f"{root}/stages",
        library=f"{root}/src/qhead",
        papers=f"{root}/src/qhead_papers",
        has_model=False,
        measures=("entanglement", *measures),
    )


PIPELINES = {
    ".": Pipeline(
        own_code=("my_circuits.py",),
        evaluations={"evaluate_paws": ("paws", "paws_test")},
        evidence=("references.csv", "benchmarks/results/prediction.json"),
        kept=("quantum_plus/qqp", "logistic_plus/qqp", "quantum/qqp", "quantum_plus/mrpc"),
    ),
    "studies/depth": further("../..", "gradients"),
    "studies/classification": replace(
        further("../..", "score_training"),
        evidence=("../../benchmarks/results/classification.json",),
    ),
    "studies/benchmark": replace(further("../.."), own_code=("circuits.py",)),
    "studies/classification/full_length": further("../../.."),
    "studies/classification/yelp": further("../../.."),
}

if __name__ == "__main__":
    for folder, pipeline in PIPELINES.items():
        write_text(ROOT / folder / "dvc.yaml", pipeline.text())
