"""The measurements that the paper's claims share."""

from pydantic import BaseModel

from qhead.analysis.wording import METRIC_NAMES
from qhead.stats import contrasts
from qhead.stats.claims.evidence import Evidence, Untestable
from qhead.stats.claims.parts import Part, Rule, ahead, as_printed, judged, untested
from qhead.stats.claims.records import read_records
from qhead.stats.intervals import Interval, interval
from qhead.stats.results import Result
from qhead_papers.paraphrase import paper
from qhead_papers.paraphrase.references import Reference, read_references

# The paper's test sets, and the larger ones of the same kind that we judge on when we have them.
LARGER = {"qqp": "qqp_large", "paws": "paws_test"}


class Transpiled(BaseModel):
    """One row of transpiled.csv."""

    ansatz: str
    layers: int
    qubits: int
    basis: str
    depth: int


class Measurements:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.settings = evidence, evidence.settings
        folder = evidence.study.folder
        self.references = read_references(folder / "references.csv", evidence.datasets)
        self.transpiled = read_records(folder / "metrics/transpiled.csv", Transpiled)

    def largest(self, dataset: str) -> str:
        larger = LARGER.get(dataset, dataset)
        return larger if larger in self.evidence.results.tests else dataset

    def result(self, model: str, dataset: str) -> Result:
        result = self.evidence.result(model, dataset, paper.PROTOCOL)
        if departure := paper.departure(result.design):
            raise Untestable(departure)
        return result

    def lead(
        self,
        model: str,
        against: str,
        dataset: str,
        metric: str,
        rule: Rule | None = None,
        *,
        corrected_for: int = 1,
        printed: str = "",
    ) -> Part:
        """`model` minus `against`, by default judged as a claim that there is a lead.

        `printed` is the paper's figure, if not that same difference.
        """
        gap = paper.lead(model, against, dataset, metric)
        rule = rule or ahead(self.settings.margin, gap)
        printed = printed or ("" if gap is None else as_printed(gap))
        measure = f"{METRIC_NAMES[metric]}, {model} minus {against}"
        dataset = self.largest(dataset)
        try:
            ours, theirs = (self.result(name, dataset) for name in (model, against))
        except Untestable as lack:
            return untested(measure, dataset, printed, lack)
        _, found, flaw = contrasts.lead(ours, theirs, metric)
        alpha = self.settings.alpha / corrected_for
        return judged(measure, dataset, printed, found, flaw, rule, alpha)

    def beside_reference(
        self, model: str, reference: str, dataset: str
    ) -> tuple[Interval, Interval, str]:
        """Both accuracies, and any objection. The reference's error counts its test rows alone."""
        result = self.result(model, dataset)
        theirs = self.reference(reference, dataset)
        if theirs is None:
            raise Untestable(f"{reference} was not run on this study's {dataset} splits")
        rows, ours = len(result.on.labels), result.estimate("accuracy")
        se = (theirs.accuracy * (1 - theirs.accuracy) / rows) ** 0.5
        return interval(ours), Interval(theirs.accuracy, se, rows - 1), ours.flaw

    def reference(self, model: str, dataset: str) -> Reference | None:
        found = (run for run in self.references if (run.model, run.dataset) == (model, dataset))
        return next(found, None)
