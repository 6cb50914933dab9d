"""Score each run on the rows that it was trained on, which training leaves unscored."""

from functools import cache

import layout

from qhead.base.files import write_csv
from qhead.base.progress import progress
from qhead.fitting.partitions import Partitions
from qhead.stats.columns import SPLIT_METRICS, TRAINING_SCORES
from qhead.stats.scores import Scored


def main() -> None:
    training_rows = cache(lambda folder: Partitions.load(folder).final["train"])
    rows = []
    for run in progress(list(layout.runs()), "Training rows"):
        train = training_rows(run.features)
        scored = Scored(train.labels, run.load().model.probabilities(train.features))
        names = {"dataset": run.dataset, "model": run.design.name, "seed": run.seed}
        rows.append(names | {metric: scored.score(metric) for metric in SPLIT_METRICS})
    write_csv(layout.MEASURES / "training_scores.csv", rows, TRAINING_SCORES)


if __name__ == "__main__":
    layout.execute(main)
