"""`qhead predict`"""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from qhead.base.errors import QheadError
from qhead.cli import formats


def predict(
    model_dir: Annotated[Path, Argument(help="A saved model: data/runs/<model>/<seed>/<dataset>.")],
    file: Annotated[Path, Argument(help="A table of new rows. It needs no labels.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write here, not to standard output.")
    ] = None,
    text: Annotated[
        list[str] | None, Option(help="An input column, if not named as in the study.")
    ] = None,
    threshold: Annotated[
        str | None,
        Option(help="For two classes: a probability, or `tuned` for the best F1 on validation."),
    ] = None,
    backend: Annotated[str | None, Option(help="Run the circuit on this PennyLane device.")] = None,
    shots: Annotated[int | None, Option(help="Estimate the circuit from this many shots.")] = None,
    trust_code: Annotated[
        bool, Option("--trust-code", help="Open a model of a user's own kind, which runs its code.")
    ] = False,
    file_type: formats.Type = None,
    separator: formats.Separator = None,
    header: formats.Header = None,
    skip: formats.Skip = None,
    quoted: formats.Quoted = None,
    encoding: formats.Encoding = None,
    decimal: formats.Decimal = None,
    sheet: formats.Sheet = None,
) -> None:
    """Classify new rows. The CSV output has each row's prediction and probabilities."""
    if output and output.exists() and (output.is_dir() or output.samefile(file)):
        raise QheadError(f"{output} is a folder or the input itself. Name another file after -o.")

    from qhead.base.files import replacing
    from qhead.inference.output import write_predictions
    from qhead.inference.predictor import load

    cut: Any = threshold
    with suppress(TypeError, ValueError):
        cut = float(cut)
    stated = formats.stated(file_type, separator, header, skip, quoted, encoding, decimal)
    model = load(model_dir, backend, shots, trust_code=trust_code)
    chunks = model.stream(file, text or (), cut, stated, sheet)
    if output is None:
        write_predictions(chunks, model.columns, sys.stdout)
        return
    with replacing(output) as draft, draft.open("w", encoding="utf-8", newline="") as target:
        write_predictions(chunks, model.columns, target)
