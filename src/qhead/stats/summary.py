"""summary.json: the headline numbers, flat, for `dvc metrics show` and `diff`."""

import sys
from collections.abc import Mapping
from math import isnan, log10

from qhead.stats.columns import Row
from qhead.stats.results import Results


def summary(results: Results, tables: Mapping[str, list[Row]]) -> Row:
    verdict, twin = (
        next((row for row in tables[name] if row["primary"]), {})
        for name in ("verdict", "comparisons")
    )
    on = results.primary_set
    models = results.tests[on.name]
    values: Row = {
        "headline": verdict.get("verdict"),
        "metric": on.metric,
        "best_classical": verdict.get("best"),
        "best_classical_score": verdict.get("best_mean"),
        "lead": verdict.get("difference"),
        "lead_low": verdict.get("low"),
        "lead_high": verdict.get("high"),
        "verdict": twin.get("verdict"),
        **{
            f"{result.on.name}_{metric}": result.mean(metric)
            for result in results.each()
            if result.name == results.subject and result.on.split == "test"
            for metric in ("accuracy", "f1", result.on.metric)
        },
        "circuit_accuracy": models[twin["model"]].mean("accuracy") if twin else None,
        "no_circuit_accuracy": models[twin["against"]].mean("accuracy") if twin else None,
        "commonest_accuracy": on.always_commonest["accuracy"],
        **{key: twin.get(key) for key in ("difference", "low", "high")},
        "log10_p": None if twin.get("p") is None else log10(max(twin["p"], sys.float_info.min)),
    }
    return {
        key: (None if isnan(value) else round(value, 6)) if isinstance(value, float) else value
        for key, value in values.items()
    }
