"""Choose a table's columns for the user, where only one choice makes sense."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from qhead.base.errors import QheadError
from qhead.base.settings import explain
from qhead.tables import names
from qhead.tables.contents import Column, choose_texts, profile
from qhead.tables.formats.rows import PREVIEW_ROWS
from qhead.tables.formats.table import Table, open_table
from qhead.tables.labelled import table_dataset
from qhead.tables.labels import class_key
from qhead.tables.settings import TableSettings


def infer_columns(
    path: Path | str,
    text: Sequence[str] = (),
    label: str | None = None,
    split: str | None = None,
    group: str | None = None,
    numeric: Sequence[str] = (),
) -> TableSettings:
    """The block of params.yaml for a table, completing the columns that are given.

    The block is tried on the whole file, so it is known to work, and it names the positive class
    of two. `model_dump(mode="json", exclude_defaults=True)` gives it as YAML should hold it.
    """
    table = open_table(Path(path), [*text, *numeric, *filter(None, [label, split, group])])
    texts, numbers = ([table.find(name) for name in given] for given in (text, numeric))
    label, split, group = (name and table.find(name) for name in (label, split, group))
    sample = _sample(table)
    free = [c for c in profile(sample) if c.name not in (*texts, *numbers, label, split, group)]

    split = split or _choose_split(free, table)
    label = label or _named_label(free)
    free = [column for column in free if column.name not in (split, label)]
    if not texts and not numbers:
        texts = _choose_texts(free, table)
    free = [column for column in free if column.name not in texts]
    label = label or _choose_label(free, table)
    inputs = {"text": texts, "numeric": numbers}
    if not texts and not numbers:
        free = [column for column in free if not _restates(sample[column.name], sample[label])]
        inputs = _other_inputs(free, table)

    block = {"file": Path(path).as_posix(), "sheet": table.sheet, **inputs}
    try:
        settings = TableSettings.model_validate(
            {**block, "label": label, "split": split, "group": group}
        )
    except ValidationError as error:
        raise QheadError(explain(error, str(table))) from None
    classes = table_dataset(settings).schema.classes
    return settings.model_copy(update={"positive": classes[1]}) if len(classes) == 2 else settings


def _sample(table: Table) -> pd.DataFrame:
    """Rows from the whole file, which may be sorted by class or split, in the file's order."""
    rows, stride = [], 1
    for count, row in enumerate(table.filled_rows()):
        # An odd multiplier scatters the picks, so that alternating classes are all seen.
        if (turn := count * 2654435761 % 2**32) * stride < 2**32:
            rows.append((turn, row))
        if len(rows) > 2 * PREVIEW_ROWS:
            stride *= 2
            rows = [(turn, row) for turn, row in rows if turn * stride < 2**32]
    if not rows:
        raise QheadError(f"{table} has no rows below its header.")
    return pd.concat(table.chunks((row for _, row in rows), table.columns)).dropna()


def _choose_split(columns: list[Column], table: Table) -> str | None:
    candidates = [column.name for column in columns if column.holds_splits]
    if len(candidates) > 1:
        raise _unclear(table, "the splits", candidates, "--split COLUMN")
    return candidates[0] if candidates else None


def _named_label(columns: list[Column]) -> str | None:
    named = [column.name for column in columns if names.key(column.name) in names.LABEL_NAMES]
    return named[0] if len(named) == 1 else None


def _choose_texts(columns: list[Column], table: Table) -> list[str]:
    candidates = [column.name for column in columns if column.holds_text]
    chosen = choose_texts(candidates)
    if candidates and not chosen:
        raise _unclear(table, "the text", candidates, "--text COLUMN, twice for pairs")
    return chosen


def _choose_label(columns: list[Column], table: Table) -> str:
    candidates = [column for column in columns if column.holds_classes and not column.holds_ids]
    candidates = [column for column in candidates if not column.is_sparse] or candidates
    if not table.has_header:  # with no names to go by, a column of 0 and 1 stands out
        candidates = [column for column in candidates if column.values == {"0", "1"}] or candidates
    candidates = candidates or [c for c in columns if c.cells and not names.is_id(c.name)]
    if len(candidates) != 1:
        raise _unclear(table, "the label", [column.name for column in candidates], "--label COLUMN")
    return candidates[0].name


def _restates(cells: pd.Series, labels: pd.Series) -> bool:
    """Whether a column is the label, or the label in other words, and so no input."""
    keys = [tuple(map(class_key, pair)) for pair in zip(cells, labels, strict=True) if all(pair)]
    return len(set(keys)) == len({cell for cell, _ in keys}) == len({label for _, label in keys})


def unused_columns(settings: TableSettings) -> list[str]:
    used = [*settings.inputs, *filter(None, [settings.label, settings.split, settings.group])]
    return [name for name in open_table(Path(settings.file), used).columns if name not in used]


def _other_inputs(columns: list[Column], table: Table) -> dict[str, list[str]]:
    """Without sentences: the measurements, or else one or two columns of short texts."""
    columns = [column for column in columns if not column.is_sparse and not column.holds_ids]
    if numeric := [column.name for column in columns if column.holds_numbers]:
        return {"numeric": numeric}
    candidates = [column.name for column in columns if column.holds_words]
    if chosen := choose_texts(candidates):
        return {"text": chosen}
    raise _unclear(table, "the text", candidates, "--text COLUMN, twice for pairs")


def _unclear(table: Table, role: str, candidates: list[str], flag: str) -> QheadError:
    found = (
        f"Candidates: {', '.join(candidates)}"
        if candidates
        else f"Its columns: {', '.join(table.columns)}"
    )
    return QheadError(
        f"{table}: cannot tell which column holds {role}. {found}.\n"
        f"Name it with {flag}. (--text, --numeric, --label, --split and --group take a column.)"
    )
