"""Resolve each model to its designs. The arguments are test sets that a later stage scores."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

import layout

from qhead.base.files import file_digest, write_json
from qhead.fitting.partitions import Partitions
from qhead.study.params import read_params
from qhead.study.tracking import code_digest


def main(*scored_later: str) -> None:
    params = read_params(layout.PARAMS)
    facts = {
        dataset: own._replace(is_weighted=params.weighs_classes(training_labels(dataset)))
        for dataset, own in params.facts(layout.FEATURES).items()
    }
    digest_of = cache(lambda folder: file_digest(*sorted(folder.iterdir())))
    models = {}
    for contender in params.contenders(facts):
        reads, left_unscored = {"code": code_digest(contender)}, {}
        for dataset, candidates in contender.candidates.items():
            left_unscored[dataset] = tuple(sorted(scored_later))
            for name in sorted({candidate.design.features for candidate in candidates}):
                reads[f"{name}/{dataset}"] = digest_of(layout.FEATURES / name / dataset)
                left_unscored[dataset] += layout.barred(dataset, name)
        complete = contender.model_copy(update={"reads": reads, "unscored": left_unscored})
        complete.save(layout.DESIGNS / f"{contender.name}.json")
        models[contender.name] = {
            "description": contender.description,
            "is_seeded": contender.name not in params.rules,
            "datasets": [name for name in params.data if name in contender.candidates],
            "absent": contender.absent,
        }
        for dataset, reason in contender.absent.items():
            print(f"{contender.name} is left out on {dataset}: {reason}")
    write_json(layout.MODELS, models)


def training_labels(dataset: str) -> NDArray[np.int64]:
    return Partitions.load(layout.FEATURES / "pca" / dataset).final["train"].labels


if __name__ == "__main__":
    layout.execute(main)
