"""Score the trained circuits under finite shots and noise, and count their cost on a device."""

from functools import cache

from qhead.models.heads import repeatable
from qhead.models.hybrid import Hybrid
from qhead.training.run import load_splits, paws_splits

import layout

from qhead.base.files import write_csv
from qhead.base.progress import progress
from qhead.hardware import cost, sweeps
from qhead.hardware.settings import HardwareSettings
from qhead.models.saved import load_model


def main() -> None:
    settings = layout.params("hardware", HardwareSettings)
    runs = chosen_runs(settings)
    splits_of = cache(load_splits)
    rows = []
    for run in progress(runs, "Noise"):
        design, head = run.design, load_model(run.folder).head
        assert design.settings and isinstance(head, Hybrid)
        splits = splits_of(run.features)
        tests = {run.dataset: splits["test"]}
        if "paws" in paws_splits(design, splits):
            tests["paws"] = splits["paws"]
        name = {"model": design.name, "ansatz": design.settings.ansatz, "seed": run.seed}
        for dataset, (features, labels) in tests.items():
            with repeatable(run.seed):
                scores = sweeps.sweep(head, features, labels, settings, run.seed)
            rows += [{"dataset": dataset, **name, **row} for row in scores]
    write_csv(layout.MEASURES / "hardware.csv", sweeps.with_enough_shots(rows), sweeps.COLUMNS)

    designs = list({run.design.name: run.design for run in runs}.values())
    if not cost.has_qiskit():
        print("Qiskit is absent, so transpiled.csv is empty. Install qhead[qiskit] to fill it.")
        designs = []
    costs = cost.device_costs(designs, settings.transpiler_seed)
    write_csv(layout.MEASURES / "transpiled.csv", costs, cost.COLUMNS)


def chosen_runs(settings: HardwareSettings) -> list[layout.Run]:
    seeds = layout.params("seeds", list[int])[: settings.seeds]
    chosen = []
    for run in layout.runs():
        design = run.design
        is_named = design.name in settings.models if settings.models else design.role == "circuit"
        dataset = settings.dataset or design.datasets[-1]
        if design.circuit and is_named and run.seed in seeds and run.dataset == dataset:
            if not design.circuit.foreign:
                chosen.append(run)
            elif run.seed == seeds[0]:
                print(f"{design.name} is left out: it uses {design.circuit.foreign[0].name}.")
    return chosen


if __name__ == "__main__":
    layout.execute(main)
