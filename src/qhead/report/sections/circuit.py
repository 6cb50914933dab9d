"""The model under study, and what training did to each circuit."""

from collections.abc import Iterator
from dataclasses import replace

from qhead.circuits.description import Circuit
from qhead.hardware.drawing import draw_circuit
from qhead.report.blocks import Block, Cell, Drawing, Flow, Table
from qhead.report.common import circuit_shape, model_cell
from qhead.report.sections.answer import narrowing
from qhead.report.study import Study
from qhead.report.words import INPUTS, capital, count, number
from qhead.stats.columns import Q

Q_HEADER = ("Q, uniform, before", "Q, uniform, after", "Q, rows, before", "Q, rows, after")
MOST_GATES = 600  # a longer drawing is beyond reading
WIDTH = 110


def circuit(study: Study) -> Iterator[Block]:
    if own := study.fit(study.subject).design.circuit:
        yield Flow(list(_steps(study)))
        yield _drawing(study.subject, own)
    source = study.source(study.primary)
    for dataset, models in study.details("models").items():
        if not (rows := models.having("q_uniform_after")):
            continue
        yield Table(
            f"Angles and entanglement on {dataset}",
            "How far training moved the angles (the root mean square, in radians), and the "
            "Meyer-Wallach measure Q before and after training: 0 for a product state, and at "
            "most 1. It is taken on inputs uniform from -π to π, and on the training rows.",
            ["Model", "Angles moved", *Q_HEADER],
            [
                [
                    model_cell(study, row["model"]),
                    *(number(row[column], ".3f") for column in ("angles_moved", *Q)),
                ]
                for row in rows
            ],
            folded=dataset != source,
        )


def _steps(study: Study) -> Iterator[Cell]:
    design, width, _ = study.fit(study.subject)
    source = study.source(study.primary)
    summary, is_hybrid = study.summaries[source], design.kind == "hybrid"
    yield Cell(capital(INPUTS[summary["kind"]]), style="fixed")
    if encoder := study.encoders.get(source):
        yield Cell("Frozen encoder", count(encoder["parameters"], "parameter"), "fixed")
    yield Cell(count(width, "feature"), f"the set “{design.features}”", "fixed")
    if narrowing(study) and design.circuit:
        yield Cell(count(design.circuit.inputs, "input"), "reduced from those", "fixed")
    if is_hybrid:
        yield Cell("Classical layers", "trained")
    yield Cell("Circuit", circuit_shape(study, design.name), "circuit")
    if is_hybrid:
        yield Cell("Classical layers", "trained")
    yield Cell(f"{len(summary['classes']):,} classes", style="fixed")


def _drawing(model: str, circuit: Circuit) -> Drawing:
    caption = "One line for each qubit, folded to fit. Inputs are x0, x1, … and weights w0, w1, …"
    if len(circuit.gates) > MOST_GATES:
        caption += f" Only the first {MOST_GATES:,} of {len(circuit.gates):,} gates are drawn."
        foreign = tuple(step for step in circuit.foreign if step.before < MOST_GATES)
        circuit = replace(circuit, gates=circuit.gates[:MOST_GATES], foreign=foreign)
    return Drawing(f"The circuit of {model}", caption, draw_circuit(circuit, WIDTH))
