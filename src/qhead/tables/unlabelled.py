"""New rows for a saved model."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from qhead.base.errors import QheadError
from qhead.tables import names
from qhead.tables.contents import choose_texts, profile
from qhead.tables.formats.rows import Row
from qhead.tables.formats.table import Table, is_filled, open_table
from qhead.tables.inputs import input_reader
from qhead.tables.schema import Schema


def read_inputs(
    path: Path | str, schema: Schema, columns: Sequence[str] = (), chunk_rows: int = 4096
) -> Iterator[pd.DataFrame]:
    """Chunks of `input_0`, ..., with a row for each of the file's, indexed by its line.

    A row that cannot be used (blank, malformed, or with no number where one is needed) keeps its
    place with all its inputs missing, so `chunk.isna().any(axis=1)` finds it. Blank rows at the
    end are not rows, and a file with only a header gives no chunk. A file or a column that cannot
    be found is refused by the call itself.
    """
    table = open_table(Path(path), columns or schema.columns, any_size=True)
    chosen = [table.find(name) for name in columns] or _input_columns(table, schema)
    if len(chosen) != len(schema.columns):
        raise QheadError(
            f"The model reads {len(schema.columns)} column(s), as {', '.join(schema.columns)}, "
            f"but {len(chosen)} were named."
        )
    read = input_reader(table, chosen, schema.kind)
    chunks = map(read, table.chunks(_without_blank_end(table.rows), chosen, chunk_rows))
    return (chunk.where(chunk.notna().all(axis=1), axis=0) for chunk in chunks)


def _input_columns(table: Table, schema: Schema) -> list[str]:
    found = [names.match(name, table.columns) for name in schema.columns]
    if all(found):
        return list(filter(None, found))
    free = [
        column for column in profile(table.preview) if not names.match(schema.label, [column.name])
    ]
    if not table.has_header and len(free) == len(schema.columns):
        return [column.name for column in free]
    # Numbers under other names could be other measurements, or the same in another order.
    # And a lone column's unfamiliar name could be its first text.
    if schema.kind != "numeric" and (table.columns[1:] or names.is_familiar(table.columns[0])):
        texts = [column.name for column in free if column.holds_text]
        chosen = choose_texts(texts or [c.name for c in free if c.holds_words and not c.holds_ids])
        if len(chosen) == len(schema.columns):
            return chosen
    absent = [name for name, column in zip(schema.columns, found, strict=True) if not column]
    raise QheadError(
        f"{table} has no column {', '.join(absent)}, which the model reads. Its columns: "
        f"{', '.join(table.columns)}. Rename them, or name the inputs in order with --text."
    )


def _without_blank_end(rows: Iterable[Row]) -> Iterator[Row]:
    blank_lines: list[int] = []
    for row in rows:
        if is_filled(row):
            yield from (Row(line, None) for line in blank_lines)
            blank_lines.clear()
            yield row
        else:
            blank_lines.append(row.line)
