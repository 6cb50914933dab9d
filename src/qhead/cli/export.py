"""`qhead export`."""

from pathlib import Path
from typing import Annotated

import typer

from qhead.base.errors import QheadError


def export(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL_DIR", help="Such as data/runs/quantum/0/qqp.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default, standard output.")
    ] = None,
    row: Annotated[
        str | None,
        typer.Option(help="Fix the circuit's inputs at these numbers, separated by commas."),
    ] = None,
) -> None:
    """Write a trained circuit as OpenQASM 3."""
    try:
        values = None if row is None else [float(value) for value in row.split(",")]
    except ValueError:
        raise QheadError(f"--row takes numbers and commas, such as 0.5,-1,2, not {row}.") from None

    from qhead.base.files import replacing, write_text
    from qhead.circuits.settings import Execution
    from qhead.hardware.qasm import to_qasm
    from qhead.models.saved import load_model, read_description

    design = read_description(model).design
    if design.circuit is None:
        raise QheadError(f"{model}: {design.name} has no circuit to export.")
    # Reading the angles needs no plugin, and a circuit with foreign operations never had one.
    head = load_model(model, None if design.circuit.foreign else Execution()).head
    program = to_qasm(design.circuit, head.get_parameter("circuit.weights"), values)
    if output is None:
        typer.echo(program, nl=False)
        return
    with replacing(output) as draft:
        write_text(draft, program)
