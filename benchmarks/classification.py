"""Study 2's costs: training one model on one core, encoding once, and a step beside default.qubit.

    python benchmarks/classification.py [--study FOLDER] [--output FILE]

It needs the study's features: run `dvc repro pca` in studies/classification first.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import torch
from peers import default_torch, qhead
from timing import RESULTS, ROOT, best_seconds, commit, hardware, largest_difference, random_values

from qhead.base.errors import QheadError, plain_errors
from qhead.base.files import write_json
from qhead.features.encoder import Encoder
from qhead.features.rows import distinct_texts
from qhead.fitting.partitions import Partitions
from qhead.models.design import Design
from qhead.models.kinds import model_class
from qhead.models.model import Task
from qhead.study.params import read_params
from qhead.tables.dataset import Dataset
from qhead.training.repeatable import repeatable
from qhead_papers.classification.paper import LARGER_CORPORA, is_hybrid

TEXTS = 96  # of each corpus
TOLERANCE = 1e-4


def encoding(encoder: Encoder, folder: Path) -> dict:
    """With the network loaded and every core free, scaled up from a sample."""
    texts = distinct_texts(Dataset.load(folder).inputs)[1]
    sample = [texts[row] for row in np.random.default_rng(0).permutation(len(texts))[:TEXTS]]
    encoder.encode(sample[:2])
    rate = len(sample) / best_seconds(partial(encoder.encode, sample), 0)
    return {"texts": len(texts), "sample": len(sample), "seconds": round(len(texts) / rate, 1)}


def training(design: Design, dataset: str, features: Path) -> dict:
    """One run alone, validation included, once the kernels are loaded."""
    rows = Partitions.load(features)

    def fit(**changes: int) -> None:
        own = design.model_copy(update={"train": design.train.model_copy(update=changes)})
        task = Task(own, 0, rows.classes, rows.final["train"], rows.final["validation"])
        next(model_class(own).fit_all([task]))

    fit(epochs=1, updates_per_epoch=2)
    seconds, count = round(best_seconds(fit, 1), 3), len(rows.final["train"].labels)
    return {"dataset": dataset, "qubits": design.circuit.qubits, "rows": count, "seconds": seconds}


def step(design: Design, batch: int) -> dict:
    """The circuit's outputs, and the gradients of its inputs and weights, on one core."""
    values = random_values(design.circuit, batch)
    with repeatable(0):
        calls = [set_up(design.circuit, *values).train for set_up in (qhead, default_torch)]
        gap = largest_difference(*([array.numpy() for array in call()] for call in calls))
        ours, theirs = (best_seconds(call, 1) for call in calls)
    if not gap < TOLERANCE:
        raise QheadError(
            f"At {design.circuit.qubits} qubits, default.qubit differs from us by {gap:.2g}."
        )
    return {
        "qubits": design.circuit.qubits,
        "batch": batch,
        "seconds": {"qhead": ours, "default.qubit, torch": theirs},
        "ratio": round(theirs / ours, 1),
        "largest_difference": gap,
    }


def main(study: Path, output: Path) -> None:
    params = read_params(study / "params.yaml")
    if not (study / "data/features").is_dir():
        raise QheadError(f"{study} has no features yet. Run `dvc repro pca` there first.")
    designs = (own.candidates[min(params.data)][0].design for own in params.contenders())
    hybrids = sorted(filter(is_hybrid, designs), key=lambda design: design.circuit.qubits)
    encoder = Encoder(params.encoder)
    encoded = {name: encoding(encoder, study / "data/splits" / name) for name in params.data}

    trained = []
    for name in params.data:
        for design in hybrids if name in LARGER_CORPORA else hybrids[-1:]:
            features = study / "data/features" / design.features / name
            row = training(design, name, features)
            trained.append(row | {"encoding_seconds": encoded[name]["seconds"]})
            print(f"{name:8} {design.circuit.qubits:2} qubits  {row['seconds']:6.2f} s")

    steps = [step(design, design.train.batch_size) for design in (hybrids[0], hybrids[-1])]
    for row in steps:
        print(
            f"A step at {row['qubits']} qubits is {row['ratio']:g} times as fast as default.qubit's"
        )
    encoder_facts = {
        "name": params.encoder.name,
        "device": encoder.transformer.model.device.type,
        "threads": torch.get_num_threads(),
    }
    write_json(
        output,
        {
            "commit": commit(),
            "hardware": hardware(),
            "encoder": encoder_facts,
            "encoding": encoded,
            "training": trained,
            "steps": steps,
        },
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--study", type=Path, default=ROOT / "studies/classification")
    parser.add_argument("--output", type=Path, default=RESULTS / "classification.json")
    with plain_errors():
        main(**vars(parser.parse_args()))
