"""`qhead init`"""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from qhead.base.errors import QheadError
from qhead.cli import formats


def init(
    folder: Annotated[Path, Argument(help="Where to make the study.")],
    data: Annotated[
        Path | None,
        Option(help="A labelled table: CSV, text, JSON, xlsx, Parquet, ARFF, LIBSVM, npz."),
    ] = None,
    test: Annotated[
        Path | None, Option(help="A file of test rows, written like the table.")
    ] = None,
    sample: Annotated[bool, Option("--sample", help="Use the bundled sample instead.")] = False,
    known: Annotated[
        str | None, Option(help="Use a generated table with a known truth, such as circuit_labels.")
    ] = None,
    text: Annotated[list[str] | None, Option(help="A text column. Give two for pairs.")] = None,
    numeric: Annotated[
        list[str] | None, Option(help="A column of numbers, in place of text. Repeat for each.")
    ] = None,
    categorical: Annotated[
        list[str] | None, Option(help="A column of categories. Repeat for each.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(help="A column to leave out. Repeat for each.")
    ] = None,
    label: Annotated[str | None, Option(help="The column of classes.")] = None,
    positive: Annotated[str | None, Option(help="Of two classes, the one to find.")] = None,
    split: Annotated[str | None, Option(help="A column of train, validation and test.")] = None,
    group: Annotated[
        str | None, Option(help="A column whose equal rows must stay in one split.")
    ] = None,
    folds: Annotated[
        int | None,
        Option(help="Cross-validation folds, or 0 for none. A table under 5,000 rows gets 5."),
    ] = None,
    encoder: Annotated[
        str | None, Option(help="A sentence-transformers model, or a folder that holds one.")
    ] = None,
    file_type: formats.Type = None,
    separator: formats.Separator = None,
    header: formats.Header = None,
    skip: formats.Skip = None,
    quoted: formats.Quoted = None,
    encoding: formats.Encoding = None,
    decimal: formats.Decimal = None,
    sheet: formats.Sheet = None,
) -> None:
    """Make a study of your own table. Columns that you do not name are inferred."""
    if [sample, data is not None, known is not None].count(True) != 1:
        raise QheadError("Give either --data FILE, --sample or --known NAME.")

    from qhead.study.scaffold import SAMPLE, create_study
    from qhead.tables.proposal import propose

    with ExitStack() as scratch:
        model = None
        if known is not None:
            from qhead.study.known import known_file

            data, model = scratch.enter_context(known_file(known))
        proposal = propose(
            data or SAMPLE,
            formats.stated(file_type, separator, header, skip, quoted, encoding, decimal),
            sheet,
            ignore or (),
            test_file=test and test.as_posix(),
            text=text,
            numeric=numeric,
            categorical=categorical,
            label=label,
            positive=positive,
            split=split,
            group=group,
            folds=folds,
        )
        create_study(folder, proposal.settings, encoder, model)
    print(proposal)
    print(f"Made a study in {folder}. Run `dvc repro` or `qhead run` there.")
