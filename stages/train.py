"""Train one model on each of its data sets: `train.py MODEL [SEED]`, by default for every seed."""

import layout

from qhead.training.run import train_run
from qhead.training.settings import TrainSettings


def main(model: str, seed: str | None = None) -> None:
    design, settings = layout.design(model), layout.params("train", TrainSettings)
    for run in layout.runs_of(design, None if seed is None else [int(seed)]):
        train_run(design, run.seed, run.dataset, settings, run.features, run.folder)


if __name__ == "__main__":
    layout.execute(main)
