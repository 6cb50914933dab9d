"""The depth study and study 2, simulated from their own params.yaml with planted effects."""

from pathlib import Path

import yaml

from qhead.base.files import write_csv, write_json
from qhead.stats.columns import SPLIT_METRICS
from simulated_study import STAGES, pairs

SEEDS = [0, 1, 2]
SIZES = {"qqp": 80, "qqp_3668": 40, "qqp_1000": 20, "qqp_balanced": 80}
CORPORA = ("imdb", "spam", "sst2", "yelp", "twitter")


def params_of(study):
    params = yaml.safe_load((STAGES.parent / "studies" / study / "params.yaml").read_text())
    return {key: params[key] for key in ("study", "rivals", "rules")} | {"model": None}


def nested_sizes(large=3000):
    """The training rows come last, so that the others are shared."""
    held_out = {"validation": 300, "test": 100, "qqp_large": large}
    return {name: pairs(held_out | {"train": rows}) for name, rows in SIZES.items()}


def corpora(rows=3000):
    return {name: pairs({"train": 60, "validation": 300, "test": rows}) for name in CORPORA}


def write_training_scores():
    models = yaml.safe_load(Path("data/designs/all-models.json").read_text())
    rows = [
        {"dataset": dataset, "model": model, "seed": seed}
        | dict.fromkeys(SPLIT_METRICS, 0.9 + seed / 100)
        for dataset in CORPORA
        for model in models
        for seed in SEEDS
    ]
    write_csv(Path("data/measures/training_scores.csv"), rows)


def write_times(seconds):
    """From a folder two deep in a scratch repository."""
    training = [
        {"dataset": dataset, "qubits": qubits, "seconds": seconds(qubits), "encoding_seconds": 321}
        for dataset in ("yelp", "twitter")
        for qubits in range(2, 11)
    ]
    write_json(Path("../../benchmarks/results/classification.json"), {"training": training})
