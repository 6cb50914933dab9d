"""Did the circuit help? Its lead over the best classical model, whichever that truly is."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from qhead.analysis.wording import same_inputs
from qhead.stats.columns import Row
from qhead.stats.contrasts import unfinished
from qhead.stats.intervals import NO_GROWTH, ONE_SEED, Growth, OverBest, objection, over_best
from qhead.stats.results import Result, Results
from qhead.stats.settings import StatsSettings

# How many times larger a study is imagined, to say what would settle it.
MORE_ROWS = np.geomspace(1, 10**4, 201).tolist()
MORE_SEEDS = 10


class Lead(NamedTuple):
    """Of the circuit over one classical model."""

    against: Result
    value: float
    low: float
    high: float
    corrected_high: float
    note: str  # why no verdict may rest on it, if none may

    @property
    def wins(self) -> bool:
        return not self.note and self.low > 0

    @property
    def loses(self) -> bool:
        return not self.note and self.corrected_high < 0


class Contest:
    """A circuit model and every classical model, on one test set and its primary metric."""

    def __init__(self, model: Result, opponents: list[Result], settings: StatsSettings) -> None:
        self.model, self.settings, self.metric = model, settings, model.on.metric
        self.opponents = sorted(opponents, key=lambda own: (-own.mean(self.metric), own.name))
        self.leads = list(self._leads())

    def opponent_rows(self) -> Iterator[Row]:
        for lead in self.leads:
            against = lead.against
            yield self._names() | {
                "against": against.name,
                "kind": against.design.kind,
                "features": against.design.features,
                "parameters": against.runs[0].parameters,
                "against_mean": against.mean(self.metric),
                "difference": lead.value,
                "low": lead.low,
                "high": lead.high,
                "corrected_high": lead.corrected_high,
                "winner": self._winner(lead),
                "note": lead.note or unfinished(_outcome(lead), self.model, against),
            }

    def row(self, *, lacks_twin: bool) -> Row:
        model, on, best = self.model, self.model.on, self.leads[0]
        low, high = self._over_best().bounds(self.settings.alpha)
        found = _decide(low, high, self.settings.margin)
        note, needs = self._objection(found, lacks_twin)
        verdict = "inconclusive" if note else found
        row = self._names() | {
            "trained_on": on.trained_on,
            "features": model.design.features,
            "model_mean": model.mean(self.metric),
            "verdict": verdict,
            "below_margin": verdict in ("better", "worse")
            and abs(best.value) < self.settings.margin,
            "best": best.against.name,
            "best_features": best.against.design.features,
            "best_mean": best.against.mean(self.metric),
            "opponents": len(self.opponents),
            "difference": best.value,
            "low": low,
            "high": high,
            "withheld": found if found != verdict else None,
            "note": note,
            "unconverged": " ".join(
                own.name for own in (model, *self.opponents) if own.still_improving
            ),
            "rows": len(on.labels),
            "folds": on.folds,
            "margin": self.settings.margin,
            "alpha": self.settings.alpha,
        }
        if verdict == "inconclusive":
            row |= {"needs": needs} if needs else self._what_would_settle_it()
        return row | self._notable_opponents()

    def _names(self) -> Row:
        return {"dataset": self.model.on.name, "metric": self.metric, "model": self.model.name}

    def _over_best(self, growth: Growth = NO_GROWTH) -> OverBest:
        theirs = (against.estimate(self.metric) for against in self.opponents)
        return over_best(self.model.estimate(self.metric), theirs, growth)

    def _leads(self) -> Iterator[Lead]:
        ours, alpha, found = (
            self.model.estimate(self.metric),
            self.settings.alpha,
            self._over_best(),
        )
        for against, lead, corrected_high in zip(
            self.opponents, found.leads, found.corrected_highs(alpha), strict=True
        ):
            note = objection(ours, against.estimate(self.metric))
            yield Lead(against, lead.value, *lead.bounds(alpha), corrected_high, note)

    def _winner(self, lead: Lead) -> str | None:
        if unfinished(_outcome(lead), self.model, lead.against):
            return None
        return self.model.name if lead.wins else lead.against.name if lead.loses else None

    def _objection(self, found: str, lacks_twin: bool) -> tuple[str, str]:
        """Why `found` may not stand, and what is needed if more rows are not the answer."""
        flaws = [lead.note for lead in self.leads if lead.note]
        # One sound comparison is enough to lose by. Any other verdict rests on them all.
        if flaws and not any(lead.loses for lead in self.leads):
            if self.model.estimate(self.metric).rows_short > 1:
                return flaws[0], ""
            return (ONE_SEED, "seeds") if ONE_SEED in flaws else (flaws[0], "epochs")
        for against in self.opponents:
            if note := unfinished(found, self.model, against):
                return note, "epochs"
        if found == "better" and lacks_twin:
            return f"{self.model.name} has no twin without the circuit", "twin"
        return "", ""

    def _what_would_settle_it(self) -> Row:
        """If the leads stayed as they were measured."""
        alone, helped = self._rows_factor(1), self._rows_factor(MORE_SEEDS)
        if helped is None or helped == 1:
            is_short = self.model.estimate(self.metric).rows_short > 1
            return {"needs": "rows" if is_short else "seeds"}
        is_enough = alone is not None and alone <= 2 * helped
        rows = len(self.model.on.labels) * (alone if alone and is_enough else helped)
        step = 10 ** max(floor(log10(rows)) - 1, 0)  # two figures are all that it is good for
        needs = "rows" if is_enough else "rows and seeds"
        return {"needs": needs, "rows_needed": ceil(rows / step) * step}

    def _rows_factor(self, seeds: int) -> float | None:
        least = self.model.estimate(self.metric).rows_short

        def settles(rows: float) -> bool:
            bounds = self._over_best(Growth(rows, seeds)).bounds(self.settings.alpha)
            return rows >= least and _decide(*bounds, self.settings.margin) != "inconclusive"

        index = bisect_left(MORE_ROWS, True, key=settles)
        return MORE_ROWS[index] if index < len(MORE_ROWS) else None

    def _notable_opponents(self) -> Row:
        """The best may read other features, or be far larger, so two more are named."""
        row: Row = {}
        ours = self.model.design.features
        if alike := [own for own in self.opponents if same_inputs(own.design.features, ours)]:
            row |= {"best_alike": alike[0].name, "best_alike_mean": alike[0].mean(self.metric)}
        winners = [own.against for own in self.leads if self._winner(own) == own.against.name]
        if sized := [own for own in winners if own.runs[0].parameters]:  # 0 is unknown
            smallest = min(sized, key=lambda own: own.runs[0].parameters)
            row["smallest_winner"] = smallest.name
            row["smallest_winner_parameters"] = smallest.runs[0].parameters
        return row


def verdict_tables(
    results: Results, comparisons: Sequence[Row], absent: Mapping[str, Mapping[str, str]]
) -> dict[str, list[Row]]:
    """verdict.csv and opponents.csv."""
    verdicts: list[Row] = []
    opponents: list[Row] = []
    for on in results.deciding_sets:
        models = results.tests[on.name]
        model = models.get(results.subject)
        classical = [own for own in models.values() if own.design.circuit is None]
        if model is None or model.design.circuit is None or not classical:
            continue
        twin = _twin_columns(results, model, comparisons)
        can_have_twin = "no_circuit" not in absent.get(on.trained_on, {})
        contest = Contest(model, classical, results.settings)
        row = contest.row(lacks_twin=can_have_twin and not twin)
        verdicts.append(row | twin | {"primary": on is results.primary_set})
        opponents += contest.opponent_rows()
    return {"verdict": verdicts, "opponents": opponents}


def _twin_columns(results: Results, model: Result, comparisons: Sequence[Row]) -> Row:
    twins = [
        name
        for name, own in results.tests[model.on.name].items()
        if (own.design.kind, own.design.of) == ("no_circuit", model.name)
    ]
    if results.twin and results.twin.name in twins:
        twins = [results.twin.name]
    wanted = (model.on.name, model.on.metric, min(twins, default=None))
    for row in comparisons:
        if (row["dataset"], row["metric"], row["against"]) == wanted:
            return {
                "twin": row["against"],
                "twin_mean": row["against_mean"],
                "twin_verdict": row["verdict"],
                "twin_difference": row["difference"],
                "twin_low": row["corrected_low"],
                "twin_high": row["corrected_high"],
            }
    return {}


def _decide(low: float, high: float, margin: float) -> str:
    if low > 0 or high < 0:
        return "better" if low > 0 else "worse"
    return "equivalent" if -margin < low and high < margin else "inconclusive"


def _outcome(lead: Lead) -> str:
    return "better" if lead.wins else "worse" if lead.loses else ""
