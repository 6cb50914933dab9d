"""Measure each circuit's entanglement before and after training, and how far its angles moved."""

from functools import cache

from safetensors.numpy import load_file

import layout

from qhead.base.files import write_csv
from qhead.base.progress import progress
from qhead.models.saved import load_model
from qhead.stats.columns import ENTANGLEMENT
from qhead.stats.entanglement import measure


def main() -> None:
    training_rows = cache(lambda folder: load_file(folder / "rows.safetensors")["train/x"])
    runs = [run for run in layout.runs() if run.design.circuit is not None]
    rows = [
        {"dataset": run.dataset, "model": run.design.name, "seed": run.seed}
        | measure(load_model(run.folder), training_rows(run.features))
        for run in progress(runs, "Entanglement")
    ]
    write_csv(layout.MEASURES / "entanglement.csv", rows, ENTANGLEMENT)


if __name__ == "__main__":
    layout.execute(main)
