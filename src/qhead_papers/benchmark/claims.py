"""The benchmark's two claims, over the tables together. docs/studies.md gives them in words."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from qhead.analysis.wording import points
from qhead.stats.claims.evidence import Evidence, Untestable
from qhead.stats.claims.ledger import Claim, ledger
from qhead.stats.claims.parts import Part, Rule, as_printed, at_most, judged, one_of_many, untested
from qhead.stats.columns import Row
from qhead.stats.intervals import contrast, over_best
from qhead.stats.ranking import Everywhere, doubt
from qhead.training.settings import TrainSettings
from qhead_papers.benchmark import paper
from qhead_papers.benchmark.corpora import TABLES
from qhead_papers.benchmark.paper import CLASSICAL, ENTANGLING, QUANTUM, SEPARABLE

EVERY_TABLE = f"the {len(TABLES)} tables"


def tables(evidence: Evidence) -> dict[str, list[Row]]:
    return {"paper": [figure._asdict() for figure in paper.figures()], **ledger(CLAIMS, evidence)}


def classical_keeps_up(evidence: Evidence) -> Iterator[Part]:
    """The quantum model that comes nearest is first, and so stands for the claim."""
    parts = (_over_classical(evidence, model) for model in QUANTUM)
    yield from sorted(parts, key=lambda part: inf if part.ours is None else -part.ours)


def entanglement_adds_little(evidence: Evidence) -> Iterator[Part]:
    """Judged on the mean of the trained entangling circuits. Each alone is only context."""
    yield _over_separable(evidence, "the mean of the entangling circuits", *ENTANGLING)
    for model in ENTANGLING:
        if (part := _over_separable(evidence, model, model)).ours is not None:
            yield replace(part, verdict="", reason=f"For {model} alone it is {points(part.ours)}.")


CLAIMS: tuple[Claim[Evidence], ...] = (
    Claim("Classical models, as they come, match or beat the quantum ones.", classical_keeps_up),
    Claim("Removing entanglement usually costs little or nothing.", entanglement_adds_little),
)


def _over_classical(evidence: Evidence, model: str) -> Part:
    printed = as_printed(paper.mean_accuracy(model) - max(map(paper.mean_accuracy, CLASSICAL)))
    heading = f"accuracy, {model} minus the better classical model", EVERY_TABLE, printed
    try:
        ours, *classical = (_everywhere(evidence, name) for name in (model, *CLASSICAL))
    except Untestable as lack:
        return untested(*heading, lack)
    found, alpha = over_best(ours.score, [own.score for own in classical]), evidence.settings.alpha
    flaw = doubt(ours, classical, found.value > evidence.settings.margin)
    return one_of_many(len(QUANTUM), heading, found, flaw, _little(evidence), alpha)


def _over_separable(evidence: Evidence, name: str, *models: str) -> Part:
    printed = as_printed(paper.mean_accuracy(*models) - paper.mean_accuracy(SEPARABLE))
    heading = f"accuracy, {name} minus {SEPARABLE}", EVERY_TABLE, printed
    try:
        separable, *others = every = [_everywhere(evidence, own) for own in (SEPARABLE, *models)]
    except Untestable as lack:
        return untested(*heading, lack)
    found = contrast([-1, *[1 / len(models)] * len(models)], [own.score for own in every])
    flaw = doubt(separable, others, found.value <= evidence.settings.margin)
    return judged(*heading, found, flaw, _little(evidence), evidence.settings.alpha)


def _everywhere(evidence: Evidence, model: str) -> Everywhere:
    """Raises `Untestable` unless the model was run on every table as the paper ran it."""
    params, tests = evidence.study.params, evidence.results.tests
    for table in TABLES:
        if model not in tests.get(table, {}):
            raise Untestable(f"{model} was not run on {table}")
        paper.PROTOCOL.require(params, table)
    rules = params["rules"] if isinstance(params["rules"], dict) else {}
    block = (params["rivals"] | rules).get(model) or {}
    stated, grid = block | block.get("circuit", {}), paper.GRIDS[model]
    own_training = TrainSettings.model_fields if model in QUANTUM else ()
    for key in (*grid, *own_training):
        if stated.get(key) != grid.get(key):
            raise Untestable(f"{model} has another {key} than the paper's")
    return Everywhere.of([tests[table][model] for table in TABLES], "accuracy")


def _little(evidence: Evidence) -> Rule:
    margin = evidence.settings.margin
    return at_most(margin, f"our margin of {100 * margin:g} points")
