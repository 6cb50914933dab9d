"""Does depth matter, and does that depend on how many rows there are to train on?"""

from collections.abc import Iterator
from math import atanh, tanh

import numpy as np
from scipy.special import ndtri

from qhead.stats.columns import Q, Row
from qhead.stats.contrasts import Contrast, judge, lead, score_bounds
from qhead.stats.intervals import Interval, contrast, objection
from qhead.stats.results import Result, Results
from qhead.stats.runs import Measures
from qhead.stats.scores import Floats

# Two depths are one comparison, which comparisons.csv already has.
LEAST_DEPTHS = 3

# By layers, the circuits on one test set that are the model under study but for their depth.
Ladder = dict[int, Result]


class Depths:
    """A ladder for each data set that has one, from the fewest training rows to the most."""

    def __init__(self, results: Results, entanglement: Measures) -> None:
        self.subject, self.settings = results.subject, results.settings
        self.entanglement = entanglement
        sets = sorted(results.deciding_sets, key=lambda on: (on.training_rows, on.name))
        ladders = (self._ladder(results.tests[on.name]) for on in sets)
        self.ladders = [ladder for ladder in ladders if len(ladder) >= LEAST_DEPTHS]

    def rows(self) -> Iterator[Row]:
        for ladder in self.ladders:
            subject, others = self._divide(ladder)
            leads = judge([lead(other, subject) for other in others.values()], self.settings)
            by_layers = dict(zip(others, leads, strict=True))
            for layers, result in ladder.items():
                low, high = score_bounds(result, "accuracy", self.settings.alpha)
                yield {
                    **_cell(result, layers),
                    "accuracy": result.mean("accuracy"),
                    "accuracy_low": low,
                    "accuracy_high": high,
                    **by_layers.get(layers, {}),
                    **self.entanglement.means(result.runs, Q),
                }

    def interactions(self) -> list[Row]:
        """Each depth's lead at a smaller size, minus its lead at the largest on the same rows."""
        if not self.ladders:
            return []
        big_subject, big = self._divide(self.ladders[-1])
        largest, contrasts = big_subject.on, []
        for subject, others in map(self._divide, self.ladders):
            on = subject.on
            if on.fingerprint != largest.fingerprint or on.training_rows == largest.training_rows:
                continue
            for layers in sorted(others.keys() & big.keys()):
                cells = (others[layers], subject, big[layers], big_subject)
                four = [result.estimate("accuracy") for result in cells]
                names = {"against": self.subject, "largest_rows": largest.training_rows}
                contrasts.append(
                    Contrast(
                        _cell(others[layers], layers) | names,
                        contrast((1, -1, -1, 1), four),
                        objection(*four[:2]) or objection(*four[2:]),
                    )
                )
        return judge(contrasts, self.settings)

    def correlations(self) -> Iterator[Row]:
        """Of Q with accuracy, among runs that differ in their seed alone."""
        for ladder in self.ladders:
            on = self._divide(ladder)[0].on
            for inputs in ("uniform", "rows"):
                column = f"q_{inputs}_after"
                cells = [
                    np.column_stack(
                        [self.entanglement.of(own.runs, column), own.scores("accuracy")]
                    )
                    for own in ladder.values()
                ]
                if found := within_cells(cells, self.settings.alpha):
                    names = {"dataset": on.name, "training_rows": on.training_rows}
                    yield names | {"inputs": inputs} | found

    def _ladder(self, models: dict[str, Result]) -> Ladder:
        if self.subject not in models:
            return {}
        subject = models[self.subject]
        ladder: Ladder = {}
        for result in (subject, *(models[name] for name in sorted(models))):
            if result.design.settings and _but_for_depth(result) == _but_for_depth(subject):
                ladder.setdefault(result.design.settings.layers, result)
        return dict(sorted(ladder.items()))

    def _divide(self, ladder: Ladder) -> tuple[Result, Ladder]:
        subject = next(own for own in ladder.values() if own.name == self.subject)
        return subject, {layers: own for layers, own in ladder.items() if own is not subject}


def within_cells(cells: list[Floats], alpha: float) -> Row | None:
    """Pearson's r of `(points, 2)` arrays, each less its mean, which costs a degree of freedom."""
    varies = sum(np.ptp(cell, axis=0) for cell in cells) > 0
    points = np.concatenate([cell - cell.mean(axis=0) for cell in cells])
    df = len(points) - len(cells) - 1
    if df < 2 or not np.all(varies):
        return None
    r = float(np.corrcoef(points.T)[0, 1].clip(-1 + 1e-12, 1 - 1e-12))
    reach = float(ndtri(1 - alpha / 2)) / (df - 1) ** 0.5
    return {
        "cells": len(cells),
        "points": len(points),
        "r": r,
        "low": tanh(atanh(r) - reach),
        "high": tanh(atanh(r) + reach),
        "p": Interval(r, ((1 - r**2) / df) ** 0.5, df).p,
    }


def _but_for_depth(result: Result) -> tuple[Row, set[str]]:
    """Models that were offered the same candidates are alike, whichever each of them chose."""
    candidates = {trial["settings"] for trial in result.runs[0].trials}
    free = ("name", "circuit", *(("train", "options") if candidates else ()))
    exclude: Row = {**dict.fromkeys(free, True), "settings": {"layers"}}
    return result.design.model_dump(exclude=exclude), candidates


def _cell(result: Result, layers: int) -> Row:
    on, model = result.on, result.name
    return {"dataset": on.name, "training_rows": on.training_rows, "model": model, "layers": layers}
