"""What this paper adds to a report."""

from collections.abc import Iterator
from pathlib import Path

from qhead.base.files import read_json
from qhead.report.page import Sections
from qhead.report.study import Rows, Study
from qhead_papers.paraphrase import paper
from qhead_papers.paraphrase.sections import entanglement, paws, plus, printed, seeds, size

CITATION = "Nausheen, Ahmed and Riaz, “Parameter-Efficient Quantum NLP for Paraphrase Detection”"
TEST_SETS = {
    "mrpc": "pairs of news sentences (MRPC)",
    "qqp": "pairs of Quora questions (QQP)",
    "qqp_large": "pairs of Quora questions that share no question with any other split",
    "paws": "pairs from PAWS-Wiki's development split, which share nearly all their words",
    "paws_test": "pairs from PAWS-Wiki's test split, which share nearly all their words",
}
FEATURE_NOTES = {"plus": "PAWS-informed"}
SECTIONS: Sections = {
    "Ours beside the paper's": printed.beside_paper,
    "PAWS": paws.paws,
    "Richer features": plus.plus_features,
    "Depth, size and cost": size.size,
    "Entanglement": entanglement.entanglement,
    "Tests over seeds alone": seeds.seed_tests,
}
TIMINGS = "benchmarks/results/prediction.json"


def read_tables(study: Path) -> dict[str, Rows]:
    """The timings are a benchmark's, and so are not in metrics/."""
    if not (study / TIMINGS).is_file():
        return {}
    timings = read_json(study / TIMINGS)
    return {"timings": Rows(row | {"pairs": timings["pairs"]} for row in timings["models"])}


def departures(study: Study) -> Iterator[str]:
    if changed := paper.departure(study.fit(study.subject).design):
        yield f"The model under study is not the paper's: {changed}."
    yield "The controls, the larger test sets and the intervals over test rows are our additions."
    if qqp := study.summaries.get("qqp"):
        train = qqp["splits"]["train"]
        share = train["classes"][qqp["classes"][-1]] / train["rows"]
        yield (
            f"We draw our own QQP sample, {share:.0%} positive. The paper calls its sample both "
            "stratified and balanced, which cannot both hold."
        )
    if "mrpc" in study.summaries:
        yield "We score MRPC on its test split. The paper's figures mix test and validation rows."
    yield "The paper gives only the sizes of its baselines. Their shapes are ours."
    yield "It describes two hardware-efficient circuits. We train the one that fits its tables."
    yield "We scale entanglement by 2/n, so that it ends at 1. The paper prints 4/n."
    yield "A limit of both studies: Quora question pairs were among MiniLM's training data."
