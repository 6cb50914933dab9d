"""The tables that describe a study's runs, and its headline numbers."""

import sys
from collections.abc import Iterator, Mapping
from math import isnan, log10

import numpy as np
import pandas as pd

from qhead.stats.columns import CURVE, SPLIT_METRICS, VALIDATION_METRICS, Q
from qhead.stats.results import Result, Results, Row
from qhead.stats.scores import METRICS, possible
from qhead.stats.seed_tests import summarise

SHAPE = {"qubits", "layers", "ansatz", "encoding"}
INTERVAL_ENDS = ("low", "high", "normal_low", "normal_high")


def held_out_rows(results: Results) -> Iterator[Row]:
    for name, on in results.test_sets.items():
        yield {
            "dataset": name,
            "trained_on": on.trained_on,
            "split": on.split,
            "rows": len(on.labels),
            "groups": int(on.groups.max()) + 1,
            "classes": len(on.classes),
            "commonest": on.classes[on.commonest],
            "primary": on is results.primary_set,
        }


def model_rows(
    results: Results, entanglement: pd.DataFrame, encoder_parameters: Mapping[str, int]
) -> Iterator[Row]:
    for (dataset, name), runs in results.runs.items():
        design = runs[0].design
        row = {
            "dataset": dataset,
            "model": name,
            "role": design.role,
            "kind": design.kind,
            "of": design.of,
            "features": design.features,
            "under_study": name == results.subject.name,
            "seeds": len(runs),
            "parameters": runs[0].parameters,
            "encoder_parameters": encoder_parameters.get(dataset),
        }
        if design.circuit is not None:
            measured = entanglement.loc[[(dataset, name, run.seed) for run in runs]]
            row |= measured[["angles_moved", *Q]].mean().to_dict()
            row |= design.settings.model_dump(include=SHAPE) if design.settings else {}
            row["angles"] = design.circuit.weight_count
        yield row


def run_rows(results: Results, entanglement: pd.DataFrame) -> Iterator[Row]:
    angles_moved = entanglement["angles_moved"].to_dict()
    for result in results.each():
        name = result.design.name
        validation = results.validation[result.on.trained_on][name]
        for run, scored, validated in zip(
            result.runs, result.scored, validation.scored, strict=True
        ):
            yield {
                "dataset": result.on.name,
                "model": name,
                "seed": run.seed,
                "parameters": run.parameters,
                **scored.scores,
                "one_class": scored.one_class,
                **{f"validation_{key}": validated.scores[key] for key in VALIDATION_METRICS},
                "best_epoch": run.best_epoch,
                "epochs": run.epochs,
                "angles_moved": angles_moved.get((run.dataset, name, run.seed)),
            }


def mean_rows(results: Results, alpha: float) -> Iterator[Row]:
    for result in results.each():
        names = {"dataset": result.on.name, "model": result.design.name}
        for metric in METRICS:
            yield names | {"metric": metric} | _mean(result, metric, alpha)
        if result.on.split == "test":
            validation = results.validation[result.on.trained_on][result.design.name]
            for metric in VALIDATION_METRICS:
                yield names | {"metric": f"validation_{metric}"} | _mean(validation, metric, alpha)


def split_rows(results: Results, training_scores: pd.DataFrame) -> Iterator[Row]:
    """`training_scores` is indexed by data set, model and seed."""
    for (dataset, model), runs in results.runs.items():
        trained = training_scores.loc[[(dataset, model, run.seed) for run in runs]]
        for metric in SPLIT_METRICS:
            for split, scores in (
                ("train", trained[metric].to_numpy()),
                ("validation", results.validation[dataset][model].scores(metric)),
                ("test", results.tests[dataset][model].scores(metric)),
            ):
                names = {"dataset": dataset, "model": model, "split": split, "metric": metric}
                sd = float(scores.std(ddof=1)) if len(runs) > 1 else None
                yield names | {"mean": float(scores.mean()), "sd": sd}


def confusion_rows(results: Results) -> Iterator[Row]:
    for result in results.each():
        counts = np.mean([scored.confusion for scored in result.scored], axis=0)
        for actual, predicted in np.argwhere(counts + np.eye(len(counts))):
            yield {
                "dataset": result.on.name,
                "model": result.design.name,
                "actual": result.on.classes[actual],
                "predicted": result.on.classes[predicted],
                "rows": counts[actual, predicted],
            }


def curve_rows(results: Results) -> Iterator[Row]:
    for (dataset, model), runs in results.runs.items():
        epochs = pd.concat([run.curve for run in runs]).groupby("epoch")
        means = epochs[list(CURVE)].mean().assign(seeds=epochs.size()).reset_index()
        for row in means.to_dict("records"):
            yield {"dataset": dataset, "model": model, **row}


def summary(results: Results, comparisons: list[Row]) -> Row:
    """For summary.json."""
    numbers: Row = {
        f"{result.on.name}_{metric}": result.mean(metric)
        for result in results.each()
        if result.design.name == results.subject.name and result.on.split == "test"
        for metric in ("accuracy", "f1")
    }
    primary = next((row for row in comparisons if row["primary"]), {})
    p = primary.get("p", np.nan)
    numbers |= {
        "circuit_accuracy": primary.get("model_mean"),
        "no_circuit_accuracy": primary.get("against_mean"),
        "commonest_accuracy": results.primary_set.always_commonest["accuracy"],
        **{key: primary.get(key) for key in ("difference", "low", "high")},
        "log10_p": None if isnan(p) else log10(max(p, sys.float_info.min)),
    }
    rounded = {key: None if value is None else round(value, 6) for key, value in numbers.items()}
    return {"verdict": primary.get("verdict"), **rounded}


def _mean(result: Result, metric: str, alpha: float) -> Row:
    on, over_seeds = result.on, summarise(result.scores(metric), alpha)._asdict()
    return {
        "seeds": len(result.runs),
        **over_seeds,
        **{end: possible(over_seeds[end], metric) for end in INTERVAL_ENDS},
        "commonest": on.always_commonest[metric],
        "always_positive": on.always_positive[metric] if len(on.classes) == 2 else None,
    }
