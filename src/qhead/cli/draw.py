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
        from qhead.study.params import read_params

        params = Path("params.yaml")
        if not params.is_file():
            raise QheadError("There is no params.yaml here. Go to a study, or name a saved model.")
        # Where settings are searched, this is the first that is tried.
        study = read_params(params)
        first = study.contenders(study.facts(Path("data/features")))[0]
        if not first.candidates:
            reason = next(iter(first.absent.values()))
            raise QheadError(f"{first.name}: {reason} Run `qhead run pca` first.")
        design = next(iter(first.candidates.values()))[0].design
    else:
        from qhead.models.saved import read_description

        design = read_description(model).design
    if design.circuit is None:
        raise QheadError(f"{model or params}: {design.name} has no circuit to draw.")
    typer.echo(draw_circuit(design.circuit, width or shutil.get_terminal_size().columns))
