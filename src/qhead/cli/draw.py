"""`qhead draw`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from qhead.base.errors import QheadError


def draw(
    model: Annotated[
        Path | None,
        typer.Argument(
            metavar="[MODEL_DIR]", help="A saved model. By default, `model` in params.yaml."
        ),
    ] = None,
    width: Annotated[int | None, typer.Option(min=20, help="By default, the terminal's.")] = None,
) -> None:
    """Show a circuit. Its inputs are x0, x1, ... and its weights w0, w1, ..."""
    from qhead.hardware.drawing import draw_circuit

    if model is None:
        from qhead.base.settings import read_settings
        from qhead.circuits.settings import CircuitSettings

        params = Path("params.yaml")
        if not params.is_file():
            raise QheadError("There is no params.yaml here. Go to a study, or name a saved model.")
        circuit = read_settings(params, CircuitSettings, "model").describe()
    else:
        from qhead.models.saved import read_description

        design = read_description(model).design
        if design.circuit is None:
            raise QheadError(f"{model}: {design.name} has no circuit to draw.")
        circuit = design.circuit
    typer.echo(draw_circuit(circuit, width or shutil.get_terminal_size().columns))
