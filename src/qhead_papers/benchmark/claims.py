"""The benchmark's two claims, over the tables together. docs/studies.md gives them in words."""

from collections.abc import Iterator
from dataclasses import replace

from qhead.stats.claims.evidence import Evidence, Untestable
from qhead.stats.claims.ledger import Claim, ledger
from qhead.stats.claims.parts import Part, Rule, as_printed, at_most, judged, one_of_many, untested
from qhead.stats.columns import Row
from qhead.stats.intervals import Estimate, contrast, pooled
from qhead.stats.ranking import OverBest
from qhead_papers.benchmark import paper
from qhead_papers.benchmark.corpora import TABLES
from qhead_papers.benchmark.paper import CLASSICAL, ENTANGLING, QUANTUM, SEPARABLE

EVERY_TABLE = f"the {len(TABLES)} tables"


def tables(evidence: Evidence) -> dict[str, list[Row]]:
    return {"paper": [figure._asdict() for figure in paper.figures()], **ledger(CLAIMS, evidence)}


def classical_keeps_up(evidence: Evidence) -> Iterator[Part]:
    best = max(map(paper.mean_accuracy, CLASSICAL))
    for model in QUANTUM:
        measure = f"accuracy, {model} minus the better classical model"
        heading = measure, EVERY_TABLE, as_printed(paper.mean_accuracy(model) - best)
        try:
            ours, *classical = scores = [_score(evidence, name) for name in (model, *CLASSICAL)]
        except Untestable as lack:
            yield untested(*heading, lack)
            continue
        found, alpha = OverBest.of(ours, classical), evidence.settings.alpha
        yield one_of_many(len(QUANTUM), heading, found, _flaw(scores), _little(evidence), alpha)


def entanglement_adds_little(evidence: Evidence) -> Iterator[Part]:
    """Judged on the mean of the trained entangling circuits. Each alone is only context."""
    yield _over_separable(evidence, "the mean of the entangling circuits", *ENTANGLING)
    for model in ENTANGLING:
        if (part := _over_separable(evidence, model, model)).ours is not None:
            yield replace(part, verdict="")


CLAIMS: tuple[Claim[Evidence], ...] = (
    Claim("Classical models, as they come, match or beat the quantum ones.", classical_keeps_up),
    Claim("Removing entanglement usually costs little or nothing.", entanglement_adds_little),
)


def _over_separable(evidence: Evidence, name: str, *models: str) -> Part:
    printed = as_printed(paper.mean_accuracy(*models) - paper.mean_accuracy(SEPARABLE))
    heading = f"accuracy, {name} minus {SEPARABLE}", EVERY_TABLE, printed
    try:
        scores = [_score(evidence, model) for model in (SEPARABLE, *models)]
    except Untestable as lack:
        return untested(*heading, lack)
    found = contrast([-1, *[1 / len(models)] * len(models)], scores)
    return judged(*heading, found, _flaw(scores), _little(evidence), evidence.settings.alpha)


def _score(evidence: Evidence, model: str) -> Estimate:
    estimates = []
    for table in TABLES:
        if (result := evidence.results.tests.get(table, {}).get(model)) is None:
            raise Untestable(f"{model} was not run on {table}")
        paper.PROTOCOL.require(evidence.study.params, table)
        if (tried := max(len(result.runs[0].trials), 1)) != (grid := paper.CANDIDATES[model]):
            raise Untestable(f"{model} has {tried} candidates, where the paper's grid has {grid}")
        estimates.append(result.estimate("accuracy"))
    return pooled(estimates)


def _flaw(scores: list[Estimate]) -> str:
    return next(filter(None, (own.flaw for own in scores)), "")


def _little(evidence: Evidence) -> Rule:
    margin = evidence.settings.margin
    return at_most(margin, f"our margin of {100 * margin:g} points")
