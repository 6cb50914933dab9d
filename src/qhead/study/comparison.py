"""`qhead.compare`: a whole study in memory, by the functions that the stages call."""

import re
from collections.abc import Mapping, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from pydantic import ValidationError
from ruamel.yaml import YAML

from qhead.base.errors import QheadError, require_known
from qhead.base.files import write_text
from qhead.base.progress import progress
from qhead.base.settings import explain
from qhead.circuits.settings import GIVEN_IN_CODE
from qhead.features.encoder import Encoder
from qhead.features.encoder_settings import EncoderSettings
from qhead.features.featuriser import Featuriser
from qhead.features.partitions import featurise
from qhead.features.rows import Rows, distinct_texts
from qhead.features.tables import embedded_rows, settings_used
from qhead.fitting.contender import Contender
from qhead.fitting.folders import trial_rows
from qhead.fitting.partitions import Partitions
from qhead.fitting.runs import FittedRun, fit_runs
from qhead.fitting.seeds import all_seeds
from qhead.inference.predictor import Predictor
from qhead.models.saved import save_model
from qhead.report import brief
from qhead.report.study import Fitted, Study
from qhead.stats.analysis import analyse
from qhead.stats.runs import Run
from qhead.study.defaults import default_params
from qhead.study.designs import DataFacts, Resolver
from qhead.study.lineup import SUBJECT
from qhead.study.params import Protocol
from qhead.tables.dataset import Dataset
from qhead.tables.memory import dataset_of
from qhead.tables.summary import summarise
from qhead.training.settings import TrainSettings

DATASET = "data"
TABLE_KEYS = (
    *("validation", "test", "folds", "search_folds", "positive"),
    *("text", "numeric", "categorical", "ignore"),
)
STATS_KEYS = ("metric", "margin", "alpha")


def compare(
    X: Any,
    y: Any,
    circuit: Any = None,
    qubits: int | list[int] | None = None,
    layers: int | list[int] | None = None,
    baselines: Mapping[str, Any] | None = None,
    random_state: int = 0,
    *,
    groups: Any = None,
    seeds: int | Sequence[int] = 5,
    encoder: str | Mapping[str, Any] | None = None,
    n_jobs: int = -1,
    **settings: Any,
) -> "Comparison":
    """Does the circuit help on these rows? It is set against its controls and classical models.

    `X` is a data frame, an array, or a list of texts or of pairs. `circuit` is a PennyLane
    function or QNode, a Qiskit circuit, or an ansatz's name. `baselines` adds models by name: a
    scikit-learn estimator, a block as under `rivals`, or None to leave a default one out.
    `random_state` draws the splits, and rows with equal `groups` stay together.

    `settings` are any keys of `model` and `train` (a list is searched), `validation`, `test`,
    `folds`, `search_folds`, `positive`, `text`, `numeric`, `categorical`, `ignore`, `metric`,
    `margin` and `alpha`. The defaults are those of `qhead init`.
    """
    table = {key: settings.pop(key) for key in TABLE_KEYS if key in settings}
    dataset = dataset_of(X, y, groups, split_seed=random_state, **table)
    named = circuit if circuit is None or isinstance(circuit, str) else GIVEN_IN_CODE
    stated = {"ansatz": named, "qubits": qubits, "layers": layers}
    settings |= {key: value for key, value in stated.items() if value is not None}
    keys = _keys(baselines or {})
    models = {keys[name]: model for name, model in (baselines or {}).items()}
    protocol = _protocol(dataset, settings, models, seeds, encoder)

    rows, account = _embed(dataset, protocol.encoder)
    pinned = settings_used(account) if account else None
    featurisers, features = {}, {}
    for name in protocol.features.sets(dataset.schema.kind):
        featurisers[name], arrays = featurise(name, dataset, rows, protocol.features, pinned)
        features[name] = Partitions.of_arrays(arrays)
    widths = {name: featuriser.description.width for name, featuriser in featurisers.items()}
    facts = DataFacts(widths, protocol.weighs_classes(features["pca"].final["train"].labels))
    contenders = Resolver(protocol, {DATASET: facts}, circuit).contenders()
    runs = _fit(contenders, protocol, features, n_jobs)
    return Comparison(dataset, protocol, contenders, runs, featurisers, account, keys)


class Comparison:
    """What `compare` found. `tables` holds all that a study writes to metrics/, as data frames."""

    def __init__(
        self,
        dataset: Dataset,
        protocol: Protocol,
        contenders: list[Contender],
        runs: dict[str, list[FittedRun]],
        featurisers: dict[str, Featuriser],
        encoder: dict[str, Any],
        keys: Mapping[str, str],
    ) -> None:
        self._runs, self._featurisers, self._keys = runs, featurisers, keys
        names = {key: name for name, key in keys.items()}
        absent = {own.name: own.absent[DATASET] for own in contenders if own.absent}
        found = analyse(
            {DATASET: dataset},
            (_scored(run) for own in runs.values() for run in own),
            protocol.stats,
            absent={DATASET: absent},
            encoder_parameters={DATASET: encoder["parameters"]} if encoder else {},
        )
        if found.verdict is None:
            raise QheadError("There is no classical model to compare with. Keep one in baselines.")
        self.verdict: str = found.verdict["verdict"]
        best = found.verdict["best"]
        self.best: str = names.get(best) or best  # of the classical models
        self.lead: float = found.verdict["difference"]  # over it
        self.interval: tuple[float, float] = found.verdict["low"], found.verdict["high"]
        self.tables = {name: pd.DataFrame(rows) for name, rows in found.tables.items()}
        means = self.tables["means"].pivot_table("mean", "model", "metric", sort=False)
        self.scores = means.rename_axis(columns=None).rename(index=names)

        descriptions = {contender.name: contender.description for contender in contenders}
        firsts = {name: own[0].saved.description for name, own in runs.items()}
        self._study = Study(
            tables=found.tables,
            summaries={DATASET: summarise(dataset)},
            fitted={
                (DATASET, name): Fitted(first.design, first.inputs, descriptions[name])
                for name, first in firsts.items()
            },
            encoders={DATASET: encoder} if encoder else {},
            stats=protocol.stats,
        )

    def predict(self, X: Any, model: str = SUBJECT) -> pd.DataFrame:
        """By the model's first seed, fitted for use on new rows. As `qhead.load(...).predict`."""
        saved = self._run(self._keys.get(model, model)).saved
        return Predictor(saved, self._featurisers[saved.description.design.features]).predict(X)

    def report(self, path: str | PathLike[str] = "report.html") -> Path:
        """Write the study's page to a file, or as index.html in a folder."""
        from qhead.report.page import render

        file = Path(path, "index.html") if Path(path).is_dir() else Path(path)
        write_text(file, render(self._study))
        return file

    def publish(self, folder: str | PathLike[str]) -> None:
        """Write what `qhead publish` does."""
        from qhead.report.publish import publish

        print(publish(self._study, Path(folder), self._save))

    def _save(self, dataset: str, model: str, seed: int, folder: Path) -> None:
        saved = self._run(model, seed).saved
        save_model(folder, saved)
        self._featurisers[saved.description.design.features].save(folder)

    def _run(self, model: str, seed: int | None = None) -> FittedRun:
        require_known("model", [model], self._runs)
        return next(run for run in self._runs[model] if seed in (None, run.saved.description.seed))

    def __repr__(self) -> str:
        return brief.text(self._study)

    def _repr_html_(self) -> str:
        return brief.html(self._study)


def _keys(baselines: Mapping[str, Any]) -> dict[str, str]:
    """For each name, a form that can be a folder's: "Random Forest" becomes random_forest."""
    if not isinstance(baselines, Mapping):
        raise QheadError('Give baselines by name, such as {"knn": KNeighborsClassifier()}.')
    keys: dict[str, str] = {}
    for name in baselines:
        key = "_".join(re.findall("[a-z0-9]+", str(name).lower()))
        key = key if key[:1].isalpha() else f"model_{key}"
        keys[name] = f"{key}_{len(keys)}" if key in keys.values() else key
    return keys


def _protocol(
    dataset: Dataset,
    settings: dict[str, Any],
    baselines: Mapping[str, Any],
    seeds: Any,
    encoder: Any,
) -> Protocol:
    schema = dataset.schema
    defaults = YAML(typ="safe").load(default_params(schema.kind, len(schema.columns)))
    params = {key: value for key, value in defaults.items() if key in Protocol.model_fields}
    del params["model"]["gradient"]  # so that `shots` can imply it
    for key, value in settings.items():
        is_training = key in TrainSettings.model_fields
        params["stats" if key in STATS_KEYS else "train" if is_training else "model"][key] = value
    params["rules"] = {rule: {"kind": rule} for rule in params["rules"]}
    for name, model in baselines.items():
        for block in (params["rivals"], params["rules"]):
            default = block.pop(name, None)
            # An untuned estimator must not displace the tuned opponent that has its name.
            if default and model is not None and not isinstance(model, Mapping):
                block[f"default_{name}"] = default
        if isinstance(model, Mapping):
            params["rivals"][name] = dict(model)
        elif model is not None:
            params["rivals"][name] = {"kind": "sklearn", "estimator": model, "scaling": "as_given"}
    params["seeds"] = list(range(seeds) if isinstance(seeds, Integral) else seeds)
    params["encoder"] |= {"name": encoder} if isinstance(encoder, str) else encoder or {}
    try:
        return Protocol(**params)
    except ValidationError as error:
        raise QheadError(explain(error, "compare")) from None


def _embed(dataset: Dataset, settings: EncoderSettings) -> tuple[Rows, dict[str, Any]]:
    """The rows, and the encoder's account of them."""
    if dataset.schema.kind == "numeric":
        return embedded_rows(dataset, None), {}
    vectors, account = Encoder(settings).embed(distinct_texts(dataset.inputs)[1])
    return embedded_rows(dataset, vectors), account


def _fit(
    contenders: list[Contender], protocol: Protocol, features: dict[str, Partitions], n_jobs: int
) -> dict[str, list[FittedRun]]:
    present = [contender for contender in contenders if contender.candidates]
    jobs = (
        delayed(fit_runs)(
            contender.candidates[DATASET],
            [0] if contender.name in protocol.rules else all_seeds(protocol.seeds),
            DATASET,
            features,
        )
        for contender in present
    )
    workers = min(effective_n_jobs(n_jobs), len(present))
    finished = Parallel(workers, return_as="generator", batch_size=1, max_nbytes=None)(jobs)
    counted = progress(finished, "Comparing", total=len(present), unit=" models")
    return {contender.name: runs for runs, contender in zip(counted, present, strict=True)}


def _scored(run: FittedRun) -> Run:
    about = run.saved.description
    return Run(
        design=about.design,
        seed=about.seed,
        dataset=about.dataset,
        parameters=about.parameters,
        probabilities=run.probabilities,
        best_epoch=about.best_epoch,
        epochs=about.epochs,
        curve=run.saved.model.history.curve,
        converged=about.converged,
        trials=trial_rows(run),
    )
