"""Train one model on each of its data sets: `train.py MODEL SEEDS`, for a seed or a range."""

from pathlib import Path
from tempfile import TemporaryDirectory

import layout

from qhead.fitting.folders import pack, write_run
from qhead.fitting.partitions import Partitions
from qhead.fitting.runs import fit_runs
from qhead.fitting.seeds import seeds_of


def main(model: str, entry: str) -> None:
    contender, seeds = layout.contender(model), seeds_of(entry)
    with TemporaryDirectory(prefix=".partial-", dir=layout.DESIGNS.parent) as scratch:
        for dataset, candidates in contender.candidates.items():
            sets = {candidate.design.features for candidate in candidates}
            features = {name: Partitions.load(layout.FEATURES / name / dataset) for name in sets}
            runs = fit_runs(candidates, seeds, dataset, features, contender.unscored[dataset])
            for seed, run in zip(seeds, runs, strict=True):
                chosen = run.saved.description.design.features
                source, target = layout.FEATURES / chosen / dataset, Path(scratch, f"{seed}")
                write_run(run, features[chosen].test_labels, source, target / dataset)
        pack(Path(scratch), layout.FITS / model / f"{entry}.zip")


if __name__ == "__main__":
    layout.execute(main)
