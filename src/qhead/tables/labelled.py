"""A user's labelled table as a data set."""

from pathlib import Path

import numpy as np
import pandas as pd

from qhead.base.errors import QheadError
from qhead.base.progress import progress
from qhead.tables.dataset import Dataset
from qhead.tables.dropping import Dropped
from qhead.tables.formats.table import Table, open_table
from qhead.tables.inputs import input_reader
from qhead.tables.labels import PLACEHOLDER, class_names, order_classes
from qhead.tables.limits import MAX_CLASSES, MIN_CLASS_ROWS, MIN_ROWS
from qhead.tables.repeats import folded
from qhead.tables.schema import Schema
from qhead.tables.settings import TableSettings
from qhead.tables.splitting import SPLIT_SPELLINGS, SPLITS, draw_splits, in_split_order

# Past this share, malformed rows or rare classes mean that the file is not what it seemed.
MAX_FAULTY_SHARE = 0.25
MALFORMED = "wrong number of fields or malformed"


def table_dataset(settings: TableSettings) -> Dataset:
    table = open_table(Path(settings.file), [*settings.inputs, settings.label], settings.sheet)
    dropped = Dropped()
    rows = _usable_rows(table, settings, dropped)
    if settings.split:
        rows = _with_given_splits(rows, table, dropped)
    rows = _with_classes(rows, f"{table}: the column {settings.label}", dropped)
    if len(rows) < MIN_ROWS:
        raise _too_few(len(rows), table, dropped)
    classes = order_classes(rows["label"], settings.positive, table)
    rows["label"] = pd.Index(classes).get_indexer(rows["label"])
    rows = _with_all_splits(rows, settings)
    _check_splits(rows, classes, table, settings)
    columns = tuple(map(table.find, settings.inputs))
    schema = Schema(kind=settings.kind, columns=columns, label=settings.label, classes=classes)
    return Dataset(in_split_order(rows), schema, dropped.counts, dropped.lines)


def _usable_rows(table: Table, settings: TableSettings, dropped: Dropped) -> pd.DataFrame:
    """The inputs, with `label` and any `split` and `group` as written, indexed by line."""
    inputs = [table.find(name) for name in settings.inputs]
    named = {"label": settings.label, "split": settings.split, "group": settings.group}
    others = {role: table.find(name) for role, name in named.items() if name}
    if len({*inputs, others["label"]}) <= len(inputs):
        raise QheadError(f"{table}: one column is named twice. Give each column one role.")
    read_inputs = input_reader(table, inputs, settings.kind)
    parts, total = [], 0
    with progress(None, table.path.name, unit=" rows") as bar:
        for chunk in table.chunks(table.filled_rows(), [*inputs, *others.values()]):
            total += len(chunk)
            bar.update(len(chunk))
            chunk = dropped.without(chunk, chunk[inputs[0]].isna(), MALFORMED)
            part = read_inputs(chunk).assign(**{role: chunk[name] for role, name in others.items()})
            for place in np.flatnonzero(part.isna().any()):
                reason = f"no number in {inputs[place]}" if settings.numeric else "blank text"
                part = dropped.without(part, part[f"input_{place}"].isna(), reason)
            parts.append(part)
    usable = sum(map(len, parts))
    if total - usable - dropped.counts.get("blank text", 0) > total * MAX_FAULTY_SHARE:
        raise QheadError(
            f"{table}: only {usable:,} of {total:,} rows can be read. Mend the others. {dropped}."
        )
    if not usable:
        raise _too_few(0, table, dropped)
    return pd.concat(parts)


def _with_given_splits(rows: pd.DataFrame, table: Table, dropped: Dropped) -> pd.DataFrame:
    rows = dropped.without(rows, rows["split"] == "", "blank split")
    splits = rows["split"].map(
        {name: SPLIT_SPELLINGS.get(folded(name)) for name in set(rows["split"])}
    )
    if splits.isna().any():
        line = splits.isna().idxmax()
        raise QheadError(
            f"{table}, line {line}: {rows['split'][line][:40]!r} is not a split. "
            "Write train, validation (or dev) or test."
        )
    if "train" not in set(splits):
        raise QheadError(f"{table} has no train rows. Add some, or remove the key split.")
    return rows.assign(split=splits)


def _with_classes(rows: pd.DataFrame, source: str, dropped: Dropped) -> pd.DataFrame:
    """The rows that have a class large enough to learn, with its name as their `label`."""
    rows = rows.assign(label=class_names(rows["label"]))
    rows = dropped.without(rows, rows["label"] == "", "blank label")
    for split, labels in (
        rows.groupby("split")["label"] if "split" in rows else [("", rows["label"])]
    ):
        if set(labels) == {PLACEHOLDER}:
            raise QheadError(
                f"{source} is {PLACEHOLDER} in every {split + ' ' if split else ''}row: a "
                "placeholder for withheld labels, which cannot be scored. Use labelled rows."
            )
    counts = rows["label"].value_counts()
    if len(counts) > MAX_CLASSES:
        raise QheadError(
            f"{source} has {len(counts):,} different values, and the limit is {MAX_CLASSES:,} "
            "classes. Name another label column, or merge classes."
        )
    rare = counts[counts < MIN_CLASS_ROWS]
    if len(counts) - len(rare) < 2 or rare.sum() > len(rows) * MAX_FAULTY_SHARE:
        found = ", ".join(f"{str(name)[:40]} ({count:,})" for name, count in counts[:8].items())
        raise QheadError(
            f"{source} needs two or more classes, each with at least {MIN_CLASS_ROWS} rows so that "
            f"every split gets one. It has {found or 'none'}{', ...' if len(counts) > 8 else ''}. "
            "Label more rows, merge rare classes, or name another label column."
        )
    reason = f"class with fewer than {MIN_CLASS_ROWS} rows"
    return dropped.without(rows, rows["label"].isin(rare.index), reason)


def _with_all_splits(rows: pd.DataFrame, settings: TableSettings) -> pd.DataFrame:
    """Carve from train whichever of validation and test the file does not give."""
    if "split" not in rows:
        rows = rows.assign(split="train")
    given = set(rows["split"])
    missing = {name: getattr(settings, name) for name in SPLITS if name not in given}
    if missing:
        train = rows["split"] == "train"
        rows.loc[train, "split"] = draw_splits(
            rows[train], settings.kind, missing, settings.split_seed
        )
    return rows


def _check_splits(
    rows: pd.DataFrame, classes: tuple[str, ...], table: Table, settings: TableSettings
) -> None:
    together = f"the rows of each {settings.group}" if settings.group else "repeated inputs"
    remedy = (
        "Move some rows between the splits, or remove the key split."
        if settings.split
        else f"A split keeps {together} together, so each class needs more different ones."
    )
    for split in SPLITS:
        present = set(rows.loc[rows["split"] == split, "label"])
        if len(present) < (len(classes) if split == "train" else 2):
            absent = next(name for label, name in enumerate(classes) if label not in present)
            raise QheadError(
                f"{table}: the {split} split has no row of the class {absent}. {remedy}"
            )


def _too_few(count: int, table: Table, dropped: Dropped) -> QheadError:
    left_out = f" Left out: {dropped}." if dropped.counts else ""
    return QheadError(
        f"{table} has {count} usable rows. A study needs {MIN_ROWS} or more.{left_out}"
    )
