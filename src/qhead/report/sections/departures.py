"""Where a study departs from its paper, or had to settle what the paper leaves open."""

from collections.abc import Iterator

from qhead.report.blocks import Aside
from qhead.report.study import Study
from qhead_papers.paraphrase import paper


def departures(study: Study) -> Iterator[Aside]:
    if study.settings.paper:
        yield Aside("Where we depart from the paper", list(PAPERS[study.settings.paper](study)))


def _paraphrase(study: Study) -> Iterator[str]:
    if changed := paper.departure(study.design):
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


def _classification(study: Study) -> Iterator[str]:
    yield "We had only an excerpt of the paper, so what follows are assumptions."
    yield "The circuit is a dressed one, on frozen BERT's vector for the first token."
    yield "The splits, the class-weighted loss and the shapes of the baselines are ours."
    yield "We read its F1 as weighted F1, and its spam corpus as the SMS one."
    yield "The controls and the intervals over test rows are our additions."


PAPERS = {"paraphrase": _paraphrase, "classification": _classification}
