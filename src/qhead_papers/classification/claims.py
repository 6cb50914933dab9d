"""The paper's three claims. docs/studies.md gives the same rules in words."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import kendalltau

from qhead.stats.claims.evidence import Evidence, Untestable
from qhead.stats.claims.ledger import Claim, ledger
from qhead.stats.claims.parts import (
    INCONCLUSIVE,
    NOT_SUPPORTED,
    SUPPORTED,
    Part,
    as_printed,
    at_least,
    one_of_many,
    untested,
    within,
)
from qhead.stats.columns import Row
from qhead.stats.contrasts import lead
from qhead.stats.intervals import contrast, objection
from qhead.stats.results import Result
from qhead_papers.classification import paper
from qhead_papers.classification.paper import NARROWEST, WIDEST
from qhead_papers.classification.widths import (
    TrainingTime,
    chosen,
    hybrids,
    read_times,
    width,
    width_rows,
)

WIDTHS = list(range(NARROWEST, WIDEST + 1))
TIMES = "../../benchmarks/results/classification.json"  # from the study's folder


def tables(evidence: Evidence) -> dict[str, list[Row]]:
    return {
        "paper": [figure._asdict() for figure in paper.figures()],
        **ledger(CLAIMS, evidence),
        "widths": list(width_rows(evidence.results)),
        "training_times": [time.model_dump() for time in _times(evidence)],
    }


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
                ours, against = (_result(evidence, own, dataset) for own in (name, baseline))
                _, found, flaw = lead(ours, against, "weighted_f1")
            except Untestable as lack:
                yield untested(*heading, lack)
            else:
                yield one_of_many(tests, heading, found, flaw, rule, alpha)


def accuracy_holds(evidence: Evidence) -> Iterator[Part]:
    tests, alpha = len(paper.ACCURACY) * len(WIDTHS), evidence.settings.alpha
    for dataset, (_, spread) in paper.ACCURACY.items():
        printed = f"within {100 * spread:g} points" if spread > 0.01 else "within 1 point"
        widths = hybrids(evidence.results, dataset)
        try:
            if list(map(width, widths)) != WIDTHS:
                raise Untestable(f"the paper's hybrid was not run once at each width on {dataset}")
            widths = [_result(evidence, own.name, dataset) for own in widths]
        except Untestable as lack:
            yield untested("accuracy, each width minus their mean", dataset, printed, lack)
            continue
        estimates = [own.estimate("accuracy") for own in widths]
        parts = [
            one_of_many(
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
        times = {own.qubits: own.seconds for own in _times(evidence) if own.dataset == dataset}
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


CLAIMS: tuple[Claim[Evidence], ...] = (
    Claim(
        "The hybrid equals or beats the linear and MLP heads on every corpus.",
        no_worse_than_baselines,
    ),
    Claim(f"Its accuracy holds from {NARROWEST} to {WIDEST} qubits.", accuracy_holds),
    Claim("On the larger corpora, training time grows with the qubits.", time_grows),
)


def _result(evidence: Evidence, model: str, dataset: str) -> Result:
    result = evidence.result(model, dataset, paper.PROTOCOL)
    if result.design.features != "pca":
        raise Untestable(f"{model} has other features than the paper's")
    return result


def _times(evidence: Evidence) -> list[TrainingTime]:
    return read_times(evidence.study.folder / TIMES)
