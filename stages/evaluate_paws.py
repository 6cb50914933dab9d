"""Score the models on PAWS, which none of them was trained on."""

from functools import cache

from safetensors.numpy import save_file

import layout

from qhead.base.progress import progress
from qhead.models.saved import load_model
from qhead.training.run import load_splits, paws_splits, score


def main() -> None:
    splits_of = cache(load_splits)
    probabilities = {}
    for run in progress(list(layout.runs()), "PAWS"):
        if splits := paws_splits(run.design, splits_of(run.features)):
            for name, values in score(load_model(run.folder), splits).items():
                probabilities[f"{run.design.name}/{run.seed}/{run.dataset}/{name}"] = values
    save_file(probabilities, layout.PAWS)


if __name__ == "__main__":
    layout.execute(main)
