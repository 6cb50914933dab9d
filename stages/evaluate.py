"""Score the models on test sets that training left: `evaluate.py STAGE TEST_SET...`."""

from functools import cache

import numpy as np

import layout

from qhead.base.arrays import save_arrays
from qhead.base.progress import progress
from qhead.fitting.partitions import Partitions


def main(stage: str, *test_sets: str) -> None:
    splits_of = cache(lambda folder: Partitions.load(folder).final)
    probabilities = {}
    for run in progress(list(layout.runs()), "Scoring"):
        barred = layout.barred(run.dataset, run.design.features)
        splits = splits_of(run.features)
        if names := splits.keys() & set(test_sets) - set(barred):
            model = run.load().model
            for name in sorted(names):
                shares = model.probabilities(splits[name].features).astype(np.float32)
                probabilities[f"{run.design.name}/{run.seed}/{run.dataset}/{name}"] = shares
    save_arrays(layout.EVALUATIONS / f"{stage}.safetensors", probabilities)


if __name__ == "__main__":
    layout.execute(main)
