"""Train one model on each of its data sets: `train.py MODEL SEEDS`, for a seed or a range."""

from pathlib import Path
from tempfile import TemporaryDirectory

from joblib import Parallel, cpu_count, delayed

import layout

from qhead.base.progress import on_own_line
from qhead.fitting.contender import Candidate
from qhead.fitting.folders import pack, write_run
from qhead.fitting.partitions import Partitions
from qhead.fitting.runs import fit_runs
from qhead.fitting.seeds import seeds_of
from qhead.models.kinds import model_class


def main(model: str, entry: str) -> None:
    contender = layout.contender(model)
    # `dvc repro` runs one stage at a time, so a slow one spreads its data sets over the cores.
    is_slow = any(model_class(own[0].design).is_random for own in contender.candidates.values())
    workers = min(cpu_count(), len(contender.candidates)) if is_slow else 1
    with TemporaryDirectory(prefix=".partial-", dir=layout.DESIGNS.parent) as scratch:
        Parallel(workers, batch_size=1)(
            delayed(train)(
                own, seeds_of(entry), dataset, contender.unscored[dataset], scratch, line
            )
            for line, (dataset, own) in enumerate(contender.candidates.items())
        )
        pack(Path(scratch), layout.FITS / model / f"{entry}.zip")


def train(
    candidates: tuple[Candidate, ...],
    seeds: range,
    dataset: str,
    unscored: tuple[str, ...],
    target: str,
    line: int,
) -> None:
    sets = {candidate.design.features for candidate in candidates}
    features = {name: Partitions.load(layout.FEATURES / name / dataset) for name in sets}
    with on_own_line(dataset, line):
        runs = fit_runs(candidates, seeds, dataset, features, unscored)
    for seed, run in zip(seeds, runs, strict=True):
        chosen = run.saved.description.design.features
        source, folder = layout.FEATURES / chosen / dataset, Path(target, f"{seed}", dataset)
        write_run(run, features[chosen].test_labels, source, folder)


if __name__ == "__main__":
    layout.execute(main)
