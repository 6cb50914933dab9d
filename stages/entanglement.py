"""Measure each circuit's entanglement before and after training, and how far its angles moved."""

from functools import cache

import layout

from qhead.base.files import write_csv
from qhead.base.progress import progress
from qhead.fitting.partitions import Partitions
from qhead.stats.columns import ENTANGLEMENT
from qhead.stats.entanglement import measure


def main() -> None:
    training_rows = cache(lambda folder: Partitions.load(folder).final["train"].features)
    runs = [run for run in layout.runs() if run.design.circuit is not None]
    rows = [
        {"dataset": run.dataset, "model": run.design.name, "seed": run.seed}
        | measure(run.load().model, run.seed, training_rows(run.features))
        for run in progress(runs, "Entanglement")
    ]
    write_csv(layout.MEASURES / "entanglement.csv", rows, ENTANGLEMENT)


if __name__ == "__main__":
    layout.execute(main)
