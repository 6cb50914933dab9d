"""Studies with made-up predictions, in memory, and their reports."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from qhead.base.files import write_csv, write_json, write_text
from qhead.base.yaml import dump_yaml, read_yaml
from qhead.models.kinds import model_class
from qhead.models.saved import Description
from qhead.report.page import Document
from qhead.report.settings import StudySettings
from qhead.report.study import Fitted, Study
from qhead.stats.analysis import analyse
from qhead.stats.claims.evidence import PaperStudy
from qhead.stats.columns import SPLIT_METRICS, Q
from qhead.stats.runs import Run
from qhead.stats.settings import StatsSettings
from qhead.study.designs import DataFacts, Resolver
from qhead.study.lineup import Lineup
from qhead.tables.memory import dataset_of
from qhead.tables.summary import summarise

ROOT = Path(__file__).parents[1]
WIDTH = 6
ENCODER = {
    "name": "some/encoder",
    "revision": None,
    "max_tokens": 128,
    "parameters": 1_000_000,
    "texts": 1020,
    "truncated": 17,
}
SMALL = {
    "model": {"kind": "circuit", "qubits": 4, "layers": 2},
    "rivals": {name: {"kind": name} for name in ("no_circuit", "separable", "mlp", "forest")},
    "rules": ["majority", "logistic", "svm"],
}


def numbers(rows=400, classes=("no", "yes"), **keys):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, WIDTH)), columns=list("abcdef"))
    labels = np.arange(rows) % (len(classes) + 1) % len(classes)
    return dataset_of(frame, np.array(classes)[labels], **keys)


def params_of(folder):
    return read_yaml(ROOT / folder / "params.yaml")


def simulate(datasets, params=SMALL, skill=lambda model, dataset: 1.5, seeds=3, capped=(), **more):
    """`skill` is how far a model lifts the right class's logit. `more` are further tables."""
    blocks = {key: params[key] for key in Lineup.model_fields if key in params}
    widths = dict.fromkeys(("pca", "plus", "cosine"), WIDTH)
    facts = dict.fromkeys(datasets, DataFacts(widths))
    contenders = Resolver(Lineup(**blocks), facts).contenders()
    random, runs, fitted = np.random.default_rng(0), [], {}
    for name, dataset in datasets.items():
        truth = np.eye(len(dataset.schema.classes))[dataset.rows["label"]]
        difficulty = random.normal(size=truth.shape)
        for contender in (own for own in contenders if name in own.candidates):
            candidates = contender.candidates[name]
            design = candidates[-1].design
            fitted[name, design.name] = Fitted(design, WIDTH, contender.description)
            for seed in range(1 if design.role == "rule" else seeds):
                logits = skill(design.name, name) * truth + difficulty
                logits += random.normal(0, 0.3, truth.shape)
                if design.kind == "majority":
                    logits = np.tile(truth.mean(axis=0), (len(truth), 1))
                run = _run(candidates, seed, name, dataset, softmax(logits, axis=1))
                runs.append(replace(run, converged=design.name not in capped))

    def measures(columns, value, only=lambda run: True):
        names = ({"dataset": r.dataset, "model": r.design.name, "seed": r.seed} for r in runs)
        own = (name for name, run in zip(names, runs, strict=True) if only(run))
        return [name | {column: value(name["seed"]) for column in columns} for name in own]

    settings = StudySettings(**params.get("study", {}))
    found = analyse(
        datasets,
        runs,
        StatsSettings(**params.get("stats", {})),
        absent=more.pop("absent", None),
        entanglement=measures(
            (*Q, "angles_moved"), lambda _: random.random(), lambda run: run.design.circuit
        ),
        training_scores=measures(SPLIT_METRICS, lambda seed: 0.9 + seed / 100),
        paper=PaperStudy(settings.paper, params, ROOT / "tests") if settings.paper else None,
    )
    summaries = {name: summarise(dataset) for name, dataset in datasets.items()}
    texts = [name for name in datasets if summaries[name]["kind"] != "numeric"]
    return Study(found.tables | more, summaries, fitted, dict.fromkeys(texts, ENCODER), settings)


def _run(candidates, seed, name, dataset, answers):
    design, splits = candidates[-1].design, dataset.rows.groupby("split").indices
    scored = {split: answers[rows] for split, rows in splits.items() if split != "train"}
    epochs = 20 + seed if model_class(design).uses_gradients else 0
    trials = [
        {"fold": fold, "settings": own.settings, "chosen": own is candidates[-1]}
        | {"validation_loss": 0.5, "validation_accuracy": 0.7}
        for fold in (None, *range(dataset.folds))
        for own in candidates
    ]
    return Run(
        design,
        seed,
        name,
        parameters=2 if design.kind == "cosine" else 2000,
        probabilities=scored | ({"test": answers} if dataset.folds else {}),
        epochs=epochs,
        curve=[(epoch, 1 / epoch, 0.2 + 1 / epoch, 0.7) for epoch in range(1, epochs + 1)],
        trials=trials if len(candidates) > 1 else (),
    )


def write_folder(study, folder):
    """As the stages leave it. Each of a run's files says which run it is."""
    write_text(folder / "params.yaml", dump_yaml({"study": study.settings.model_dump()}))
    for name, rows in study.tables.items():
        write_csv(folder / f"metrics/{name}.csv", rows, () if rows else ["dataset"])
    for name, summary in study.summaries.items():
        write_json(folder / f"data/splits/{name}/summary.json", summary)
    for name, account in study.encoders.items():
        write_json(folder / f"data/embeddings/{name}/encoder.json", account)
    about = {model: {"description": own.description} for (_, model), own in study.fitted.items()}
    write_json(folder / "data/designs/all-models.json", about)
    for run in study["runs"]:
        dataset, model, seed = run["dataset"], run["model"], run["seed"]
        design, inputs, _ = study.fitted[dataset, model]
        counts = dict.fromkeys(("classes", "parameters", "best_epoch", "epochs", "updates"), 2)
        saved = Description(
            seed=seed, dataset=dataset, inputs=inputs, design=design, tuned_threshold=None, **counts
        )
        own = folder / f"data/runs/{model}/{seed}/{dataset}"
        write_json(own / "model.json", saved.model_dump(mode="json"))
        for name in ("weights.safetensors", "features.json", "features.safetensors"):
            write_text(own / name, f"seed {seed}")
        write_text(own / "predictions.csv", "label")


class Report(Document):
    def table(self, title):
        """The rows of the one table whose title starts so, by their first cell."""
        (found,) = (table for table in self.tables if table.title.startswith(title))
        rows = ([f"{cell.text} {cell.note}".strip() for cell in row] for row in found.cells)
        return {name: cells for name, *cells in rows}

    def plot(self, title):
        (found,) = (plot for plot in self.plots if plot.title.startswith(title))
        return found

    @property
    def words(self):
        """All that it says, outside its drawings."""
        return repr([self.answer, self.sections])


def drawn(plot, name):
    """The points of the legend's entry `name`."""
    (points,) = (points for key, points in plot.series.items() if key.name == name)
    return [(x, y) for x, y in zip(*points, strict=True) if y is not None]
