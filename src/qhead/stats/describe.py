"""The tables that describe a study's test sets, models and runs."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from qhead.stats.columns import CURVE, SPLIT_METRICS, VALIDATION_METRICS, Q, Row
from qhead.stats.comparisons import compared_metrics
from qhead.stats.contrasts import score_bounds
from qhead.stats.results import Result, Results
from qhead.stats.runs import Measures, Run
from qhead.stats.scores import METRICS, possible
from qhead.stats.seed_tests import deviation, summarise

SHAPE = {"qubits", "layers", "ansatz", "encoding"}
INTERVAL_ENDS = ("low", "high", "normal_low", "normal_high")


def held_out_rows(results: Results) -> Iterator[Row]:
    deciding = {on.name for on in results.deciding_sets}
    for name, on in results.test_sets.items():
        yield {
            "dataset": name,
            "trained_on": on.trained_on,
            "split": on.split,
            "rows": len(on.labels),
            "groups": on.groups.max() + 1,
            "classes": len(on.classes),
            "commonest": on.classes[on.commonest],
            "primary": on is results.primary_set,
            "deciding": name in deciding,
            "metric": on.metric,
            "folds": on.folds,
            "training_rows": on.training_rows,
        }


def model_rows(
    results: Results, entanglement: Measures, encoder_parameters: Mapping[str, int]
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
            "under_study": name == results.subject,
            "seeds": len(runs),
            "parameters": runs[0].parameters,
            "encoder_parameters": encoder_parameters.get(dataset),
            "unconverged": sum(not run.converged for run in runs),
            "chosen": _chosen(runs[0]),
        }
        if design.circuit is not None:
            row |= entanglement.means(runs, ("angles_moved", *Q))
            row |= design.settings.model_dump(include=SHAPE) if design.settings else {}
            row["angles"] = design.circuit.weight_count
        yield row


def run_rows(results: Results, entanglement: Measures) -> Iterator[Row]:
    for result in results.each():
        validation = results.validated(result)
        angles_moved = entanglement.of(result.runs, "angles_moved")
        for index, (run, scored) in enumerate(zip(result.runs, result.scored, strict=True)):
            validated = validation.scored[index].scores if validation else {}
            yield {
                "dataset": result.on.name,
                "model": result.name,
                "seed": run.seed,
                "parameters": run.parameters,
                **scored.scores,
                "one_class": scored.one_class,
                **{f"validation_{key}": validated.get(key) for key in VALIDATION_METRICS},
                "best_epoch": run.best_epoch,
                "epochs": run.epochs,
                "angles_moved": angles_moved[index],
                "converged": run.converged,
            }


def mean_rows(results: Results) -> Iterator[Row]:
    alpha = results.settings.alpha
    for result in results.each():
        names = {"dataset": result.on.name, "model": result.name}
        for metric in METRICS:
            row = names | {"metric": metric} | _mean(result, metric, alpha)
            if metric in compared_metrics(result.on):
                row["full_low"], row["full_high"] = score_bounds(result, metric, alpha)
            yield row
        if result.on.split == "test" and (validation := results.validated(result)):
            for metric in VALIDATION_METRICS:
                yield names | {"metric": f"validation_{metric}"} | _mean(validation, metric, alpha)


def split_rows(results: Results, training_scores: Measures) -> Iterator[Row]:
    for (dataset, model), runs in results.runs.items():
        for metric in SPLIT_METRICS:
            trained = training_scores.of(runs, metric)
            if np.isnan(trained).any():
                continue
            held_out = {"validation": results.validation[dataset], "test": results.tests[dataset]}
            scored = {split: own[model].scores(metric) for split, own in held_out.items() if own}
            for split, scores in ({"train": trained} | scored).items():
                names = {"dataset": dataset, "model": model, "split": split, "metric": metric}
                yield names | {"mean": scores.mean(), "sd": deviation(scores)}


def confusion_rows(results: Results) -> Iterator[Row]:
    for result in results.each():
        counts = np.mean([scored.confusion for scored in result.scored], axis=0)
        for actual, predicted in np.argwhere(counts + np.eye(len(counts))):
            yield {
                "dataset": result.on.name,
                "model": result.name,
                "actual": result.on.classes[actual],
                "predicted": result.on.classes[predicted],
                "rows": counts[actual, predicted],
            }


def curve_rows(results: Results) -> Iterator[Row]:
    for (dataset, model), runs in results.runs.items():
        points = [epoch for run in runs for epoch in run.curve]
        epochs = pd.DataFrame(points, columns=["epoch", *CURVE], dtype=float).groupby("epoch")
        for epoch, row in epochs.mean().assign(seeds=epochs.size()).to_dict("index").items():
            yield {"dataset": dataset, "model": model, "epoch": int(epoch), **row}


def search_rows(results: Results) -> Iterator[Row]:
    """A model's seeds share one search."""
    for (dataset, model), runs in results.runs.items():
        for trial in runs[0].trials:
            yield {"dataset": dataset, "model": model, **trial}


def absent_rows(absent: Mapping[str, Mapping[str, str]]) -> Iterator[Row]:
    for dataset, reasons in absent.items():
        for model, reason in reasons.items():
            yield {"dataset": dataset, "model": model, "reason": reason}


def _chosen(run: Run) -> str | None:
    """The searched settings of the final model, which belongs to no fold."""
    final = (own for own in run.trials if pd.isna(own["fold"]) or own["fold"] == "")
    return next((trial["settings"] for trial in final if trial["chosen"]), None)


def _mean(result: Result, metric: str, alpha: float) -> Row:
    on, over_seeds = result.on, summarise(result.scores(metric), alpha)._asdict()
    return {
        "seeds": len(result.runs),
        **over_seeds,
        **{end: possible(over_seeds[end], metric) for end in INTERVAL_ENDS},
        "commonest": on.always_commonest[metric],
        "always_positive": on.always_positive[metric] if len(on.classes) == 2 else None,
    }
