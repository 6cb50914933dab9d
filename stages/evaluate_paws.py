"""Score the models on PAWS, which none of them was trained on."""

from functools import cache

from safetensors.numpy import save_file

import layout

from qhead.base.progress import progress
from qhead.models.saved import load_model
from qhead.training.run import is_paws, load_splits, score


def main() -> None:
    splits_of = cache(load_splits)
    probabilities = {}
    for run in progress(list(layout.runs()), "PAWS"):
        splits = {name: rows for name, rows in splits_of(run.features).items() if is_paws(name)}
        if run.design.features == "plus":
            splits.pop("paws", None)  # these rows helped to choose the features
        if splits:
            for name, values in score(load_model(run.folder), splits).items():
                probabilities[f"{run.design.name}/{run.seed}/{run.dataset}/{name}"] = values
    save_file(probabilities, layout.PAWS)


if __name__ == "__main__":
    layout.execute(main)
