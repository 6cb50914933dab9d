"""The report as one HTML file, which needs no network."""

from collections.abc import Callable, Iterable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from qhead.report.blocks import Block
from qhead.report.plot import Plot
from qhead.report.sections import (
    answer,
    data,
    depth,
    differences,
    entanglement,
    hardware,
    model,
    paper,
    plus,
    ranking,
    scores,
    size,
    training,
    widths,
)
from qhead.report.study import Study

ASSETS = Path(__file__).parent / "assets"

# After the answer, in this order. A section that yields nothing is left out.
SECTIONS: dict[str, Callable[[Study], Iterable[Block]]] = {
    "Ours beside the paper's": paper.beside_paper,
    "Ours beside the paper's tables": widths.beside_paper,
    "The paper's claims": paper.claims,
    "Qubits": widths.qubits,
    "Depth and training size": depth.depth,
    "Learning rate and class balance": ranking.ranking,
    "Gradients": depth.gradients,
    "Scores": scores.scores,
    "Differences between models": differences.differences,
    "Richer features": plus.plus_features,
    "PAWS": scores.paws,
    "Depth": size.depth,
    "Size and cost": size.size,
    "The model under study": model.model,
    "Learning": training.learning,
    "Variation between seeds": training.seeds,
    "Tests over seeds alone": differences.seed_tests,
    "Angles": entanglement.angles,
    "Entanglement": entanglement.entanglement,
    "Shots and noise": hardware.noise,
    "Cost on a device": hardware.device_cost,
    "Data": data.data,
}


def render(study: Study) -> str:
    templates = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"kind": lambda block: type(block).__name__, "spec": _spec}
    sections = {title: list(section(study)) for title, section in SECTIONS.items()}
    return templates.get_template("page.html.j2").render(
        title=study.settings.title,
        answer=list(answer.answer(study)),
        sections={title: blocks for title, blocks in sections.items() if blocks},
        plotly=get_plotlyjs(),
    )


def _spec(plot: Plot) -> str:
    """Plotly's JSON is strict, and spells `<` so that no text can end the script element."""
    return to_json_plotly(plot.spec(), engine="json")
