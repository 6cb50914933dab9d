"""Does entanglement go with accuracy?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from qhead.stats.results import Results, Row
from qhead.stats.scores import Floats
from qhead.stats.seed_tests import deviation


def correlation_rows(results: Results, entanglement: pd.DataFrame, alpha: float) -> Iterator[Row]:
    """`entanglement` is indexed by data set, model and seed."""
    for dataset, models in results.tests.items():
        circuits = [result for result in models.values() if result.design.circuit is not None]
        for inputs in ("uniform", "rows"):
            q_of = entanglement[f"q_{inputs}_after"].to_dict()
            within, across = [], []
            for result in circuits:
                design = result.design
                q = [q_of[run.dataset, design.name, run.seed] for run in result.runs]
                points = np.column_stack([q, result.scores("accuracy")])
                within.append(("within_model", design.name, points))
                # Other features move accuracy by themselves.
                if design.role == "circuit" and design.features == results.subject.features:
                    across.append(points.mean(axis=0))
            for scope, model, points in [("across_models", "", np.array(across)), *within]:
                if found := pearson(points, alpha):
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
