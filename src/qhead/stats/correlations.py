"""Does entanglement go with accuracy?"""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from qhead.stats.columns import Row
from qhead.stats.results import Results
from qhead.stats.runs import Measures
from qhead.stats.scores import Floats
from qhead.stats.seed_tests import deviation


def correlation_rows(results: Results, entanglement: Measures) -> Iterator[Row]:
    for dataset, models in results.tests.items():
        circuits = [result for result in models.values() if result.design.circuit is not None]
        features = models[results.subject].design.features if results.subject in models else None
        for inputs in ("uniform", "rows"):
            within, across = [], []
            for result in circuits:
                q = entanglement.of(result.runs, f"q_{inputs}_after")
                if np.isnan(q).any():
                    continue
                points = np.column_stack([q, result.scores("accuracy")])
                within.append(("within_model", result.name, points))
                # Other features move accuracy by themselves.
                if (result.design.role, result.design.features) == ("circuit", features):
                    across.append(points.mean(axis=0))
            for scope, model, points in [("across_models", "", np.array(across)), *within]:
                if found := pearson(points, results.settings.alpha):
                    yield {
                        "dataset": dataset,
                        "inputs": inputs,
                        "scope": scope,
                        "model": model,
                    } | found


def pearson(points: Floats, alpha: float) -> Row | None:
    """Of `(points, 2)`, with Fisher's interval. None without three points that vary."""
    if len(points) < 3 or not all(deviation(values) > 0 for values in points.T):
        return None
    result = stats.pearsonr(*points.T)
    low, high = map(float, result.confidence_interval(1 - alpha))
    r, p = float(result.statistic), float(result.pvalue)
    return {"points": len(points), "r": r, "low": low, "high": high, "p": p}
