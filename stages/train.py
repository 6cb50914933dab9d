"""Train one model on each of its data sets: `train.py MODEL SEED...`."""

import layout

from qhead.training.run import train_run
from qhead.training.settings import TrainSettings


def main(model: str, *seeds: str) -> None:
    design, settings = layout.design(model), layout.params("train", TrainSettings)
    for seed in map(int, seeds):
        for dataset in design.datasets:
            run = layout.Run(design, seed, dataset)
            train_run(design, seed, dataset, settings, run.features, run.folder)


if __name__ == "__main__":
    layout.execute(main)
