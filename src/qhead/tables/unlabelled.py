"""New rows for a saved model: matched by name or, with no header, by the recorded positions."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from qhead.base.errors import QheadError
from qhead.tables import names
from qhead.tables.cells import decimal_mark
from qhead.tables.formats.settle import UNICODE, text_encoding
from qhead.tables.formats.table import TYPES, Table, column_names, open_table
from qhead.tables.formats.text import read_lines
from qhead.tables.inputs import read_cells
from qhead.tables.schema import Schema
from qhead.tables.settings import Format


def read_inputs(
    path: Path | str,
    schema: Schema,
    columns: Sequence[str] = (),
    stated: Format | None = None,
    sheet: str | None = None,
) -> Iterator[pd.DataFrame]:
    """Chunks of `input_0`, ..., with a row for each of the file's, indexed by its line.

    A row that cannot be used keeps its place with all its inputs missing. Blank rows at the end
    are not rows, and a file with only a header gives no chunk. A file or a column that cannot be
    found is refused by the call itself.
    """
    table = _open(Path(path), schema, columns, stated or Format(), sheet)
    chosen = [table.find(name) for name in columns] or _input_columns(table, schema)
    if len(chosen) != len(schema.columns):
        raise QheadError(
            f"The model reads {len(schema.columns)} column(s), as {', '.join(schema.columns)}, "
            f"but {len(chosen)} were named."
        )
    chunks = (chunk[chosen] for chunk in _without_blank_end(table.chunks))
    head = list(islice(chunks, 1))
    decimal = table.format.decimal or _decimal(table, head, schema)
    return (usable_inputs(chunk, schema, decimal, table) for chunk in chain(head, chunks))


def usable_inputs(
    cells: pd.DataFrame, schema: Schema, decimal: str, source: object
) -> pd.DataFrame:
    inputs, faults = read_cells(cells, schema, decimal, source)
    return inputs.where(faults == "", axis=0) if faults.any() else inputs


def input_columns(rows: pd.DataFrame, schema: Schema, by_place: bool) -> pd.DataFrame:
    """The model's inputs among rows from Python."""
    wanted = list(schema.columns)
    if by_place:
        layouts = _layouts(schema) if schema.file_columns else {}
        # The texts of a pair, and the numbers of a block of version 0.1, come as it lists them.
        if not layouts or (schema.missing == "drop" and not schema.categorical):
            layouts[len(wanted)] = wanted
        if (found := layouts.get(rows.shape[1]) if len(rows) else wanted) is None:
            options = " or ".join(map(str, layouts.values()))
            raise QheadError(f"Give a list of rows, each with the values {options}.")
    else:
        found = column_names(list(map(str, rows.columns)), rows.shape[1])
        if not set(wanted) <= set(found):
            raise QheadError(f"The model reads the columns {wanted}, not {list(rows.columns)}.")
    return rows.iloc[:, pd.Index(found).get_indexer(wanted)] if len(rows) else rows


def _open(
    path: Path, schema: Schema, columns: Sequence[str], stated: Format, sheet: str | None
) -> Table:
    trained = (schema.format.encoding or "utf-8").replace("-", "_")
    legacy = "cp1252" if trained in UNICODE else schema.format.encoding
    is_plain = path.is_file() and path.suffix.lower() not in (*TYPES, ".csv", ".tsv")
    if schema.kind == "text" and is_plain and not (columns or stated.type or stated.separator):
        # One text a line, unless the first line names the very column of the study.
        first = next(read_lines(path, stated.encoding or text_encoding(path, legacy)), "").strip()
        if schema.columns[0] not in (cell.strip(' "') for cell in re.split("[\t;,|]", first)):
            stated = stated.completed(type="lines", header=False, skip=0)
        elif first == schema.columns[0]:
            stated = stated.completed(type="lines", header=True, skip=0)
    table = open_table(path, stated, columns or schema.columns, sheet, legacy)
    if table.format.skip and not table.format.header and stated.skip is None:
        # With no header below it, what looks like a title may be a row full of holes.
        return open_table(path, table.format.model_copy(update={"skip": 0}), sheet=sheet)
    return table


def _input_columns(table: Table, schema: Schema) -> list[str]:
    if table.format.header is not False:
        found = {name: names.match(name, table.columns) for name in schema.columns}
        if absent := [name for name, column in found.items() if not column]:
            raise QheadError(
                f"{table} has no column {', '.join(absent[:20])}, which the model reads. Its "
                f"columns: {', '.join(table.columns[:20])}. Rename them, name the inputs in order "
                "with --text, or say --no-header if the first row is data."
            )
        return list(filter(None, found.values()))
    layouts = _layouts(schema)
    # A comma in a list of texts must not pass for the separator of a table that had a header.
    if schema.kind != "numeric" and schema.format.header is not False:
        layouts = {len(schema.columns): list(schema.columns)}
    if (layout := layouts.get(len(table.columns))) is None:
        raise QheadError(
            f"{table} has {len(table.columns)} column(s) and no header. Add a header that names "
            f"{', '.join(schema.columns[:20])}, or give {' or '.join(map(str, layouts))} "
            "column(s) in the order of the study's table."
        )
    return [table.columns[layout.index(name)] for name in schema.columns]


def _layouts(schema: Schema) -> dict[int, list[str]]:
    """By width: the study's columns, those less the label, and the inputs alone."""
    whole = list(schema.file_columns)
    places = [re.fullmatch(r"column_(\d+)", name) for name in (*schema.columns, schema.label)]
    if not whole and all(places):  # a model of format 1 has only the names to go by
        whole = [f"column_{n + 1}" for n in range(max(int(place[1]) for place in places if place))]
    inputs = [name for name in whole if name in schema.columns] or list(schema.columns)
    if not whole:
        return {len(inputs): list(schema.columns)}
    unlabelled = [name for name in whole if name != schema.label]
    return {len(layout): layout for layout in (whole, unlabelled, inputs)}


def _decimal(table: Table, head: list[pd.DataFrame], schema: Schema) -> str:
    """The study's own mark, unless the file is of another kind or the model has none recorded."""
    now, then = table.format, schema.format
    is_alike = now.type == then.type and (now.separator == then.separator or not table.columns[1:])
    if then.decimal and is_alike:
        return then.decimal
    if schema.kind != "numeric" or not head:
        return "."
    numbers = head[0].loc[:, [name not in schema.categorical for name in schema.columns]]
    mark = decimal_mark(numbers.dropna(), now.separator, table, ask=bool(then.decimal))
    if then.decimal and mark != ".":
        raise QheadError(
            f"{table} is not written as the study's table was, and seems to have decimal commas. "
            "Confirm that with --decimal comma."
        )
    return mark


def _without_blank_end(chunks: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    blanks: list[pd.DataFrame] = []
    for chunk in chunks:
        end = len(np.trim_zeros((chunk != "").any(axis=1).to_numpy(), "b"))
        if end:
            yield from filter(len, [*blanks, chunk.iloc[:end]])
            blanks = []
        blanks.append(chunk.iloc[end:])
