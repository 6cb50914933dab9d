"""The paper's three claims. docs/classification.md gives the same rules in words."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import kendalltau

from qhead.stats.classification import paper
from qhead.stats.classification.paper import NARROWEST, WIDEST
from qhead.stats.classification.widths import chosen, hybrids
from qhead.stats.contrasts import lead
from qhead.stats.evidence import (
    INCONCLUSIVE,
    NOT_SUPPORTED,
    SUPPORTED,
    Evidence,
    Part,
    Rule,
    Untestable,
    as_printed,
    at_least,
    judged,
    untested,
    within,
)
from qhead.stats.intervals import Interval, contrast, objection
from qhead.stats.ledger import Claim

WIDTHS = list(range(NARROWEST, WIDEST + 1))


def no_worse_than_baselines(evidence: Evidence) -> Iterator[Part]:
    margin, alpha = evidence.settings.margin, evidence.settings.alpha
    rule = at_least(-margin, f"a {100 * margin:g}-point deficit")
    tests = len(paper.F1) * len(paper.BASELINES)
    for dataset, theirs in paper.F1.items():
        hybrid = chosen(evidence.results, dataset)
        name = hybrid.design.name if hybrid else "the hybrid"
        for baseline in paper.BASELINES:
            gap = theirs["hybrid"][1] - theirs[baseline][1]
            printed = as_printed(gap) if gap else "level"
            heading = (f"weighted F1, {name} minus {baseline}", dataset, printed)
            try:
                if hybrid is None:
                    raise Untestable(f"the paper's hybrid was not run on {dataset}")
                _, found, flaw = lead(hybrid, evidence.result(baseline, dataset), "weighted_f1")
            except Untestable as lack:
                yield untested(*heading, lack)
            else:
                yield _one_of(tests, heading, found, flaw, rule, alpha)


def accuracy_holds(evidence: Evidence) -> Iterator[Part]:
    tests, alpha = len(paper.ACCURACY) * len(WIDTHS), evidence.settings.alpha
    for dataset, (_, spread) in paper.ACCURACY.items():
        printed = f"within {100 * spread:g} points" if spread > 0.01 else "within 1 point"
        widths = hybrids(evidence.results, dataset)
        if [own.design.qubits for own in widths] != WIDTHS:
            lack = Untestable(f"the paper's hybrid was not run once at each width on {dataset}")
            yield untested("accuracy, each width minus their mean", dataset, printed, lack)
            continue
        estimates = [own.estimate("accuracy") for own in widths]
        parts = [
            _one_of(
                tests,
                (f"accuracy, {own.design.name} minus the mean over widths", dataset, printed),
                contrast(weights, estimates),
                objection(estimate, estimate),
                within(spread),
                alpha,
            )
            for own, estimate, weights in zip(
                widths, estimates, np.eye(len(widths)) - 1 / len(widths), strict=True
            )
        ]
        # The width that tells most against the claim stands for its corpus.
        order = (NOT_SUPPORTED, INCONCLUSIVE, SUPPORTED)
        yield min(parts, key=lambda part: (order.index(part.verdict), -abs(part.ours or 0)))


def time_grows(evidence: Evidence) -> Iterator[Part]:
    measure = f"training time, {WIDEST} qubits over {NARROWEST}"
    for dataset in paper.LARGER_CORPORA:
        narrow, wide = paper.SECONDS[dataset]
        heading = (measure, dataset, f"{wide / narrow:.2f}")
        times = {own.qubits: own.seconds for own in evidence.times if own.dataset == dataset}
        if not times.keys() >= set(WIDTHS):
            lack = Untestable("benchmarks/classification.py has not timed each width")
            yield untested(*heading, lack)
            continue
        ratio = times[WIDEST] / times[NARROWEST]
        trend = kendalltau(WIDTHS, [times[qubits] for qubits in WIDTHS])
        if ratio > 1 and trend.statistic > 0 and trend.pvalue < evidence.settings.alpha:
            verdict = SUPPORTED
        else:
            verdict = INCONCLUSIVE if ratio > 1 or trend.statistic > 0 else NOT_SUPPORTED
        reason = (
            f"On {dataset}, {measure} is {ratio:.2f} (Kendall's tau over the widths "
            f"{trend.statistic:+.2f}, p = {trend.pvalue:.2g}). This is a fact about a simulator."
        )
        yield Part(*heading, verdict, reason, ratio, unit="ratio")


CLAIMS = (
    Claim(
        "The hybrid equals or beats the linear and MLP heads on every corpus.",
        no_worse_than_baselines,
        None,
    ),
    Claim(f"Its accuracy holds from {NARROWEST} to {WIDEST} qubits.", accuracy_holds, None),
    Claim("On the larger corpora, training time grows with the qubits.", time_grows, None),
)


def _one_of(
    tests: int, heading: tuple[str, str, str], found: Interval, flaw: str, rule: Rule, alpha: float
) -> Part:
    """Support needs every test to pass, but one can refute, so only a refutation is corrected."""
    part = judged(*heading, found, flaw, rule, alpha)
    if part.verdict == NOT_SUPPORTED:
        return judged(*heading, found, flaw, rule, alpha / tests)
    return part
