"""The model under study: its layers and its circuit."""

from collections.abc import Iterator
from dataclasses import replace

from qhead.circuits.description import Circuit
from qhead.hardware.drawing import draw_circuit
from qhead.report.blocks import Block, Cell, Drawing, Flow
from qhead.report.study import Study
from qhead.report.words import count

INPUTS = {"pair": "Two texts", "text": "One text", "numeric": "Numeric columns"}
MOST_GATES = 2000  # a longer drawing is beyond reading
WIDTH = 130


def model(study: Study) -> Iterator[Block]:
    row = study.model(study.subject)
    yield Flow(
        f"The architecture of {study.subject}",
        f"On {row['dataset']} it trains {count(row['parameters'], 'parameter')}. Grey steps are "
        "fixed before training.",
        list(_steps(study, row["dataset"])),
    )
    if circuit := study.design.circuit:
        yield _drawing(circuit)


def _steps(study: Study, dataset: str) -> Iterator[Cell]:
    design, summary, encoder = study.design, study.summaries[dataset], study.encoders[dataset]
    yield Cell(INPUTS[summary["kind"]], style="fixed")
    if encoder["name"]:
        size = count(encoder["parameters"], "parameter")
        yield Cell("Frozen encoder", f"{encoder['name']}, {size}", "fixed")
    yield Cell("Features", f"the {design.features} set, fitted on the training rows", "fixed")
    if design.circuit and design.settings:
        settings = design.settings
        widths = [design.circuit.inputs] if design.dressed else [*design.hidden, design.qubits]
        yield Cell("Classical layers", f"to {', then '.join(map(str, widths))} values")
        shape = f"{count(settings.qubits, 'qubit')}, {count(settings.layers, 'layer')}"
        parts = f"{settings.ansatz}, {settings.encoding} encoding"
        angles = count(design.circuit.weight_count, "angle")
        yield Cell("Circuit", f"{shape} of {parts}, {angles}", "circuit")
        yield Cell("Classical layers", "from <Z> of each qubit")
    else:
        widths_text = ", ".join(map(str, design.hidden))
        yield Cell(design.kind, f"hidden widths {widths_text}" if design.hidden else "")
    yield Cell(f"{len(summary['classes']):,} classes", style="fixed")


def _drawing(circuit: Circuit) -> Drawing:
    caption = "One line for each qubit, folded to fit. Inputs are x0, x1, … and weights w0, w1, …"
    if len(circuit.gates) > MOST_GATES:
        caption += f" Only the first {MOST_GATES:,} of {len(circuit.gates):,} gates are drawn."
        foreign = tuple(step for step in circuit.foreign if step.before < MOST_GATES)
        circuit = replace(circuit, gates=circuit.gates[:MOST_GATES], foreign=foreign)
    return Drawing("The circuit", caption, draw_circuit(circuit, WIDTH))
