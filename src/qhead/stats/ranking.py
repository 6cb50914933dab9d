"""Each model's score over all of a study's data sets together, each of which counts the same."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from qhead.stats.columns import Row
from qhead.stats.intervals import Estimate, Interval, difference, interval, objection, pooled
from qhead.stats.results import Results
from qhead.stats.scores import possible

FEWEST_DATA_SETS = 3


class OverBest(NamedTuple):
    """A lead over the best of several models. `stats/verdict.py` says why its ends differ."""

    leads: Sequence[Interval]

    @classmethod
    def of(cls, model: Estimate, opponents: Sequence[Estimate]) -> "OverBest":
        return cls([difference(model, against) for against in opponents])

    @property
    def value(self) -> float:
        return min(lead.value for lead in self.leads)

    def bounds(self, alpha: float) -> tuple[float, float]:
        low = min(lead.bounds(alpha)[0] for lead in self.leads)
        high = min(lead.bounds(alpha / len(self.leads))[1] for lead in self.leads)
        return max(low, -1.0), min(high, 1.0)


def ranking_rows(results: Results) -> Iterator[Row]:
    """Of the models that have a score everywhere, if the data sets can be taken together."""
    sets, alpha = results.deciding_sets, results.settings.alpha
    rows = np.concatenate([np.unique(np.frombuffer(on.fingerprint, np.uint64)) for on in sets])
    shares_rows = len(np.unique(rows)) < len(rows)
    if len(sets) < FEWEST_DATA_SETS or shares_rows or len({on.metric for on in sets}) > 1:
        return
    tests, metric = [results.tests[on.name] for on in sets], sets[0].metric
    everywhere = {
        name: pooled([own[name].estimate(metric) for own in tests])
        for name in tests[0]
        if all(name in own and np.isfinite(own[name].mean(metric)) for own in tests)
    }
    order = sorted(everywhere, key=lambda name: (-round(everywhere[name].mean, 9), name))
    classical = [name for name in order if tests[0][name].design.circuit is None]
    opponents = [everywhere[name] for name in classical]
    for name in order:
        own = everywhere[name]
        low, high = (possible(end, metric) for end in interval(own).bounds(alpha))
        rank = 1 + sum(other.mean > own.mean + 1e-9 for other in everywhere.values())
        row = {"rank": rank, "model": name, "metric": metric, "data_sets": len(sets)}
        row |= {"mean": own.mean, "low": low, "high": high}
        if classical and name not in classical:
            lead = OverBest.of(own, opponents)
            row |= {"best": classical[0], "difference": lead.value}
            row |= dict(zip(("lead_low", "lead_high"), lead.bounds(alpha), strict=True))
            row["note"] = next(filter(None, (objection(own, other) for other in opponents)), "")
        yield row
