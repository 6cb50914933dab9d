"""`qhead export`."""

from pathlib import Path
from typing import Annotated

import typer

from qhead.base.errors import QheadError


def export(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL_DIR", help="Such as data/runs/quantum/0/DATASET.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default, standard output.")
    ] = None,
    row: Annotated[
        str | None,
        typer.Option(help="Fix the circuit's inputs at these numbers, separated by commas."),
    ] = None,
    basis: Annotated[
        int | None,
        typer.Option(help="Which program, from 0, where the outputs lie along several axes."),
    ] = None,
) -> None:
    """Write a trained circuit as OpenQASM 3."""
    try:
        values = None if row is None else [float(value) for value in row.split(",")]
    except ValueError:
        raise QheadError(f"--row takes numbers and commas, such as 0.5,-1,2, not {row}.") from None

    import torch

    from qhead.base.files import replacing, write_text
    from qhead.circuits.execution import Execution
    from qhead.hardware.qasm import to_qasm
    from qhead.models.saved import load_model, read_description

    design = read_description(model).design
    if design.circuit is None:
        raise QheadError(f"{model}: {design.name} has no circuit to export.")
    if basis is None and (count := len(design.circuit.bases())) > 1:
        raise QheadError(
            f"{model}: a device needs {count} programs for these outputs, one for each basis. "
            f"Export each, with --basis 0 to {count - 1}."
        )
    # Reading the angles needs no plugin, and a circuit with foreign operations never had one.
    state = load_model(model, None if design.circuit.foreign else Execution()).model.state()
    # A network trains its angles, and a kernel draws them.
    weights = torch.tensor(state["circuit.weights" if "circuit.weights" in state else "angles"])
    program = to_qasm(design.circuit, weights, values, basis or 0)
    if output is None:
        typer.echo(program, nl=False)
        return
    with replacing(output) as draft:
        write_text(draft, program)
