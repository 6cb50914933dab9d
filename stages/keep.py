"""Copy some models to where git keeps them: `keep.py MODEL/DATASET...`."""

from pathlib import Path

import layout

from qhead.base.files import replacing
from qhead.report.files import read_study, run_folder
from qhead.report.models import chosen_seed, copy_model


def main(*wanted: str) -> None:
    study = read_study(Path())
    with replacing(layout.KEPT) as target:
        target.mkdir()
        for model, dataset in (name.split("/") for name in wanted):
            if (dataset, model) in study.fitted:
                seed, why = chosen_seed(study, dataset, model)
                copy_model(run_folder(Path(), dataset, model, seed), target / model / dataset)
                print(f"{layout.KEPT / model / dataset}: {why}")


if __name__ == "__main__":
    layout.execute(main)
