"""Score each run on the rows that it was trained on, which training leaves unscored."""

from functools import cache

import layout

from qhead.base.files import write_csv
from qhead.base.progress import progress
from qhead.models.saved import load_model
from qhead.stats.columns import SPLIT_METRICS, TRAINING_SCORES
from qhead.stats.scores import Scored
from qhead.training.run import load_splits, score


def main() -> None:
    training_rows = cache(lambda folder: load_splits(folder)["train"])
    rows = []
    for run in progress(list(layout.runs()), "Training rows"):
        train = training_rows(run.features)
        probabilities = score(load_model(run.folder), {"train": train})["train"]
        scored = Scored(train.labels.numpy(), probabilities)
        names = {"dataset": run.dataset, "model": run.design.name, "seed": run.seed}
        rows.append(names | {metric: scored.score(metric) for metric in SPLIT_METRICS})
    write_csv(layout.MEASURES / "training_scores.csv", rows, TRAINING_SCORES)


if __name__ == "__main__":
    layout.execute(main)
