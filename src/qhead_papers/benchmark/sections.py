"""What this paper adds to a report: our scores beside the published ones."""

from collections.abc import Iterator
from statistics import fmean

from qhead.report.blocks import Block, Cell, Table, Text
from qhead.report.common import model_cell
from qhead.report.page import Sections
from qhead.report.study import Row, Study
from qhead.report.words import UNDEFINED, lead, percent, with_deviation
from qhead_papers.benchmark import paper
from qhead_papers.benchmark.corpora import TABLES

CITATION = (
    "Bowles, Ahmed and Schuld, “Better than classical? The subtle art of benchmarking quantum "
    "machine learning models” (arXiv 2403.07059)"
)
TEST_SETS = dict.fromkeys(TABLES, "generated rows")
MODELS = {
    "reuploading": "A circuit that loads three inputs on each qubit again in every layer.",
    "dressed": "A circuit between two linear layers.",
    "iqp_variational": "Trained entangling layers after an IQP encoding.",
    "separable_variational": "A trained circuit on each input's own qubit, with no entanglement.",
    "iqp_kernel": "A support vector machine on the overlap of two rows' IQP states.",
    "mlp": "A multilayer perceptron, from scikit-learn.",
}


def departures(study: Study) -> Iterator[str]:
    yield (
        "We rerun eight of its models on seven tables of 60 test rows, a small part of the paper. "
        "Our intervals are for these tables, and not for tables in general."
    )
    yield (
        "Every trained circuit ends in a trained scale and bias, under cross-entropy. Both layers "
        "of dressed have a bias too. The paper's have none, and its re-uploading and IQP circuits "
        "have losses of their own."
    )
    yield (
        "Training stops once 200 steps have not lowered the loss on all training rows by a fixed "
        "amount. The paper tests whether the batches' losses are flat."
    )
    yield (
        "We draw our own five folds, and part ties in accuracy by log loss. So a search may choose "
        "other settings than the paper's did."
    )
    yield (
        "Claim 2 sets one separable circuit against three entangling ones of other designs. The "
        "paper also has separable copies of its models, which are not rerun."
    )
    yield "Circuits are trained in single precision. The margin and the intervals are ours."


def beside_paper(study: Study) -> Iterator[Block]:
    models = list(dict.fromkeys([*study["models"].column("model"), *paper.ACCURACY]))
    fits = len(study["search"]) * paper.SEARCH_FOLDS
    yield Text(
        f"Our searches made {fits:,} fits. For the whole of these grids the authors record "
        f"{paper.SEARCH_HOURS} hours, on their own hardware and code. Published scores are copied "
        "from their repository, and nothing was tuned toward them."
    )
    ours = {model: _mean(study, model) for model in models}
    theirs = {model: paper.mean_accuracy(model) for model in paper.ACCURACY}
    rows: list[list[str | Cell]] = []
    for model in sorted(models, key=lambda name: -(ours[name] or theirs.get(name, 0))):
        mine, published = ours[model], theirs.get(model)
        gap = None if mine is None or published is None else mine - published
        rows.append([_name(study, model), percent(mine), percent(published), lead(gap)])
    yield Table(
        "Mean accuracy beside the published one",
        "In per cent, over the seven tables. One test row of one table is 0.24 points of this.",
        ["Model", "Ours", "Published", "Ours minus theirs"],
        rows,
    )
    yield Table(
        "Accuracy on each table",
        "In per cent: our mean ± its deviation over seeds, and under it the published one.",
        ["Table", *models],
        [[table, *(_both(study, table, model) for model in models)] for table in TABLES],
    )


SECTIONS: Sections = {"Beside the paper": beside_paper}


def _mean(study: Study, model: str) -> float | None:
    scores = [_accuracy(study, table, model) for table in TABLES]
    return fmean(own["mean"] for own in scores) if all(scores) else None


def _accuracy(study: Study, table: str, model: str) -> Row:
    return study.score(table, model, "accuracy")


def _name(study: Study, model: str) -> Cell:
    return model_cell(study, model) if study.model(model) else Cell(model, "not run here")


def _both(study: Study, table: str, model: str) -> Cell:
    ours, theirs = _accuracy(study, table, model), study["paper"].first(dataset=table, model=model)
    published = with_deviation(theirs["value"], theirs["sd"]) if theirs else ""
    return Cell(with_deviation(ours["mean"], ours["sd"]) if ours else UNDEFINED, published)
