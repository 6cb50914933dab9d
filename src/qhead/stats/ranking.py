"""Each model's score over all of a study's data sets together, each of which counts the same."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from qhead.stats.columns import Row
from qhead.stats.contrasts import unfinished
from qhead.stats.held_out import HeldOut
from qhead.stats.intervals import Estimate, interval, objection, over_best, pooled
from qhead.stats.results import Result, Results
from qhead.stats.scores import possible

FEWEST_DATA_SETS = 3
MOST_SHARED = 0.01  # of the test rows. Unrelated tables may have a few in common


class Everywhere(NamedTuple):
    """A model on every data set."""

    results: Sequence[Result]
    score: Estimate

    @classmethod
    def of(cls, results: Sequence[Result], metric: str) -> "Everywhere":
        return cls(results, pooled([result.estimate(metric) for result in results]))


def doubt(model: Everywhere, opponents: Sequence[Everywhere], is_ahead: bool) -> str:
    """Why nothing may rest on a lead or a deficit, or "". These are the verdict's own reasons."""
    found = "better" if is_ahead else "worse"
    flaws = [objection(model.score, against.score) for against in opponents]
    pairs = (pair for own in opponents for pair in zip(model.results, own.results, strict=True))
    return next(filter(None, [*flaws, *(unfinished(found, *pair) for pair in pairs)]), "")


def ranking_rows(results: Results) -> Iterator[Row]:
    """Of the models that have a score everywhere, if the data sets can be taken together."""
    sets, alpha = results.deciding_sets, results.settings.alpha
    if not _go_together(sets):
        return
    tests, metric = [results.tests[on.name] for on in sets], sets[0].metric
    models = {
        name: Everywhere.of([own[name] for own in tests], metric)
        for name in tests[0]
        if all(name in own and np.isfinite(own[name].mean(metric)) for own in tests)
    }
    means = {name: round(own.score.mean, 9) for name, own in models.items()}
    order = sorted(models, key=lambda name: (-means[name], name))
    classical = {name for own in tests for name in own if own[name].design.circuit is None}
    opponents = [models[name] for name in order if name in classical]
    for name in order:
        score = models[name].score
        low, high = (possible(end, metric) for end in interval(score).bounds(alpha))
        rank = 1 + sum(mean > means[name] for mean in means.values())
        row = {"rank": rank, "model": name, "metric": metric, "data_sets": len(sets)}
        row |= {"mean": score.mean, "low": low, "high": high}
        if opponents and name not in classical:
            lead = over_best(score, [own.score for own in opponents])
            note = doubt(models[name], opponents, lead.value > 0)
            if lead.value > 0 and (left_out := sorted(classical - models.keys())):
                note = f"{left_out[0]} has no score on some data sets"
            row |= {"best": opponents[0].results[0].name, "difference": lead.value, "note": note}
            row |= dict(zip(("lead_low", "lead_high"), lead.bounds(alpha), strict=True))
        yield row


def _go_together(sets: Sequence[HeldOut]) -> bool:
    inputs = np.concatenate([np.unique(on.input_hashes) for on in sets])
    are_apart = len(np.unique(inputs)) >= (1 - MOST_SHARED) * len(inputs)
    return are_apart and len(sets) >= FEWEST_DATA_SETS and len({on.metric for on in sets}) == 1
