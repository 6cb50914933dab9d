"""`qhead init`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from qhead.base.errors import QheadError


def init(
    folder: Annotated[Path, Argument(help="Where to make the study.")],
    data: Annotated[
        Path | None, Option(help="A labelled table: CSV, TSV, JSON Lines, Parquet or xlsx.")
    ] = None,
    sample: Annotated[bool, Option("--sample", help="Use the bundled sample instead.")] = False,
    text: Annotated[list[str] | None, Option(help="A text column. Give two for pairs.")] = None,
    numeric: Annotated[
        list[str] | None, Option(help="A column of numbers, in place of text. Repeat for each.")
    ] = None,
    label: Annotated[str | None, Option(help="The column of classes.")] = None,
    split: Annotated[str | None, Option(help="A column of train, validation and test.")] = None,
    group: Annotated[
        str | None, Option(help="A column whose equal rows must stay in one split.")
    ] = None,
    encoder: Annotated[
        str | None, Option(help="A sentence-transformers model, or a folder that holds one.")
    ] = None,
) -> None:
    """Make a study of your own table. Columns that you do not name are inferred."""
    if sample == (data is not None):
        raise QheadError("Give either --data FILE or --sample.")

    from qhead.study.scaffold import SAMPLE, create_study
    from qhead.tables.columns import infer_columns, unused_columns

    table = infer_columns(data or SAMPLE, text or (), label, split, group, numeric or ())
    create_study(folder, table, encoder)
    choices = {
        "Sheet": table.sheet,
        "Text" if table.text else "Numbers": ", ".join(table.inputs),
        "Label": table.label,
        "Positive class": table.positive,
        "Splits": f"from {table.split}" if table.split else "stratified",
        "Groups": table.group,
        "Not used": ", ".join(unused_columns(table)),
    }
    for role, choice in choices.items():
        if choice:
            print(f"{role}: {choice}")
    print(f"Made a study in {folder}. Run `dvc repro` or `qhead run` there.")
