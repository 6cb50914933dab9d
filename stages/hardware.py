"""Score the trained circuits under finite shots and noise, and count their cost on a device."""

from collections.abc import Iterator
from functools import cache

import layout

from qhead.base.files import write_csv
from qhead.base.progress import progress
from qhead.fitting.partitions import Partitions
from qhead.hardware import cost, sweeps
from qhead.hardware.routing import has_qiskit
from qhead.hardware.settings import HardwareSettings
from qhead.models.kinds import model_class
from qhead.training.examples import Examples
from qhead.training.repeatable import repeatable

read_partitions = cache(Partitions.load)


def main() -> None:
    settings = layout.params("hardware", HardwareSettings)
    runs = chosen_runs(settings)
    designs = {run.design.name: run.design for run in runs}
    allowed = {}
    for name, design in designs.items():
        assert design.circuit
        if model_class(design).uses_gradients:
            allowed[name], note = sweeps.affordable(design.circuit, settings)
        else:
            note = "it is left out, since only a network's circuit is scored under noise."
        if note:
            print(f"{name}: {note}")

    rows = []
    for run in progress([run for run in runs if allowed.get(run.design.name)], "Noise"):
        design, head = run.design, run.load().model.head
        own = allowed[design.name]
        assert design.settings and own
        about = {"model": design.name, "ansatz": design.settings.ansatz, "seed": run.seed}
        for dataset, split, examples in test_sets(run, settings):
            with repeatable(run.seed):
                scores = sweeps.sweep(head, examples, own, run.seed)
            rows += [{"dataset": dataset, "split": split} | about | row for row in scores]
    for split in sorted({*settings.further_tests} - {row["split"] for row in rows}):
        print(f"hardware.further_tests: no scored model has a test set called {split}.")
    write_csv(layout.MEASURES / "hardware.csv", sweeps.with_enough_shots(rows), sweeps.COLUMNS)

    counted = [design for name, design in designs.items() if name in allowed]
    if not has_qiskit():
        print(
            "Qiskit is absent, so errors fall on the circuits as drawn, which flatters them, and "
            "transpiled.csv is empty. Install qiskit to route them as on a device."
        )
        counted = []
    costs = cost.device_costs(counted, settings.transpiler_seed)
    write_csv(layout.MEASURES / "transpiled.csv", costs, cost.COLUMNS)


def chosen_runs(settings: HardwareSettings) -> list[layout.StoredRun]:
    runs = [
        run
        for run in layout.runs()
        if run.design.circuit
        and (
            run.design.name in settings.models if settings.models else run.design.role == "circuit"
        )
    ]
    last = {run.design.name: run.dataset for run in runs}
    seeds = layout.seeds()[: settings.seeds]
    return [
        run
        for run in runs
        if run.seed in seeds and run.dataset == (settings.dataset or last[run.design.name])
    ]


def test_sets(
    run: layout.StoredRun, settings: HardwareSettings
) -> Iterator[tuple[str, str, Examples]]:
    """Each one's name in the results, its split, and its rows."""
    splits = read_partitions(run.features).final
    # The final model of a cross-validated data set has no test rows.
    own = next(split for split in ("test", "validation", "train") if split in splits)
    yield run.dataset, own, splits[own]
    for split in settings.further_tests:
        if split in splits and split not in layout.barred(run.dataset, run.design.features):
            yield split, split, splits[split]


if __name__ == "__main__":
    layout.execute(main)
