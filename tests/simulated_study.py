"""A study's stage outputs with made-up predictions, for testing what reads them."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy.special import softmax

from qhead.base.arrays import save_arrays
from qhead.base.files import write_csv, write_json
from qhead.base.papers import paper_part
from qhead.fitting.seeds import all_seeds
from qhead.models.saved import Description
from qhead.stats.columns import CURVE, ENTANGLEMENT, Q
from qhead.study.params import Params
from qhead.tables.dataset import Dataset
from qhead.tables.schema import Schema

STAGES = Path(__file__).parents[1] / "stages"
SPLITS = {"train": 60, "validation": 50, "test": 400}


def run_stage(name):
    """In the current folder."""
    sys.path.insert(0, str(STAGES))
    try:
        runpy.run_path(str(STAGES / f"{name}.py"))["main"]()
    finally:
        sys.path.remove(str(STAGES))


def table(name):
    return pd.read_csv(f"metrics/{name}.csv")


def pairs(splits=SPLITS, classes=("no", "yes")):
    """Distinct pairs, of which the first class is the commonest."""
    split = np.repeat(list(splits), list(splits.values()))
    index = np.arange(len(split))
    texts = {f"input_{side}": [f"text {row} {side}" for row in index] for side in (0, 1)}
    label = index % (len(classes) + 1) % len(classes)
    schema = Schema(kind="pair", columns=("a", "b"), label="label", classes=classes)
    rows = pd.DataFrame({"split": split, "label": label, **texts})
    return Dataset(rows, schema, headline="qqp_large" if "qqp_large" in splits else "test")


def write_study(datasets, skill=lambda model, dataset: 1.5, noise=0.3, unconverged=(), **params):
    """Fill the current folder. `skill` is how far a model lifts the right class's logit."""
    data = {name: {"corpus": "mrpc"} for name in datasets}
    if paper := params.get("study", {}).get("paper"):
        protocol = paper_part(paper, "paper").PROTOCOL.params
        data = {name: protocol["data"].get(name, block) for name, block in data.items()}
        train = protocol["train"]
        if isinstance(sizes := train["batch_size"], dict):
            train = train | {"batch_size": {name: sizes.get(name, 32) for name in data}}
        params = {**protocol, "data": data, "train": train, **params}
    params = {"seeds": [0, 1, 2], "data": data, "model": {}, "rivals": {}, "rules": [], **params}
    Path("params.yaml").write_text(yaml.safe_dump({"study": {}, **params}, sort_keys=False))
    checked = Params(**params)
    contenders, seeds = checked.contenders(), all_seeds(checked.seeds)
    models, listed = {}, {}
    for contender in contenders:
        name, on = contender.name, [own for own in datasets if own in contender.candidates]
        contender.save(Path(f"data/designs/{name}.json"))
        models[name] = contender.model_dump(include={"description", "absent"})
        models[name] |= {"is_seeded": name not in checked.rules, "datasets": on}
        listed[name] = {"seeds": seeds if models[name]["is_seeded"] else [0], "datasets": on}
    write_json(Path("data/designs/all-models.json"), models)
    write_json(Path("data/runs.json"), {"seeds": seeds, "models": listed})

    random, paws, entanglement = np.random.default_rng(0), {}, []
    for name, dataset in datasets.items():
        dataset.save(Path("data/splits", name))
        write_json(Path("data/embeddings", name, "encoder.json"), {"parameters": 1_000_000})
        truth = np.eye(len(dataset.schema.classes))[dataset.rows["label"]]
        difficulty = random.normal(size=truth.shape)
        for candidates in (own.candidates[name] for own in contenders if name in own.candidates):
            design = candidates[0].design
            for seed in listed[design.name]["seeds"]:
                logits = skill(design.name, name) * truth + difficulty
                logits += random.normal(0, noise, truth.shape)
                if design.kind == "majority":
                    logits = np.tile(truth.mean(axis=0), (len(truth), 1))
                answers = softmax(logits, axis=1).astype(np.float32)
                key, own = f"{design.name}/{seed}/{name}", {}
                for split, rows in dataset.rows.groupby("split").indices.items():
                    if split.startswith("paws"):
                        paws[f"{key}/{split}"] = answers[rows]
                    elif split != "train":
                        own[split] = answers[rows]
                converged = design.name not in unconverged
                _write_run(Path("data/runs", key), candidates, seed, name, own, converged)
                if design.circuit:
                    run = {"dataset": name, "model": design.name, "seed": seed}
                    entanglement.append(run | {k: random.random() for k in (*Q, "angles_moved")})
    write_csv(Path("data/measures/entanglement.csv"), entanglement, ENTANGLEMENT)
    if paws:
        Path("data/evaluations").mkdir(exist_ok=True)
        save_arrays(Path("data/evaluations/paws.safetensors"), paws)


def _write_run(folder, candidates, seed, dataset, probabilities, converged):
    """The first candidate is the chosen one."""
    design = candidates[0].design
    epochs = 0 if design.role == "rule" else seed + 2
    sizes = {"inputs": 4, "classes": probabilities["test"].shape[1], "parameters": 2000}
    history = {"epochs": epochs, "best_epoch": min(epochs, 1), "updates": 0, "converged": converged}
    saved = Description(
        seed=seed, dataset=dataset, design=design, tuned_threshold=None, **sizes, **history
    )
    write_json(folder / "model.json", saved.model_dump(mode="json"))
    if len(candidates) > 1:
        trials = (
            {"fold": None, "settings": own.settings, "validation_loss": 0.5 + index / 100}
            | {"validation_accuracy": 0.8 - index / 100, "chosen": index == 0}
            for index, own in enumerate(candidates)
        )
        write_csv(folder / "search.csv", trials)
    curve = [{"epoch": epoch + 1, **dict.fromkeys(CURVE, seed / 10)} for epoch in range(epochs)]
    write_csv(folder / "curve.csv", curve, ("epoch", *CURVE))
    save_arrays(folder / "probabilities.safetensors", probabilities)
