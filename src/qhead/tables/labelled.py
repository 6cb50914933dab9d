"""A user's labelled table as a data set."""

from pathlib import Path

import pandas as pd

from qhead.base.errors import QheadError
from qhead.base.partitions import FINAL, SEARCH
from qhead.tables.cells import decimal_mark
from qhead.tables.dataset import Dataset
from qhead.tables.dropping import Dropped
from qhead.tables.formats.table import TYPES, Table, open_table
from qhead.tables.inputs import read_cells
from qhead.tables.labels import (
    PLACEHOLDER,
    case_matters,
    class_names,
    order_classes,
    refuse_continuous,
)
from qhead.tables.limits import MAX_CLASSES, MIN_CLASS_ROWS, MIN_ROWS
from qhead.tables.repeats import few_inputs, folded
from qhead.tables.schema import Schema
from qhead.tables.settings import TableSettings
from qhead.tables.splitting import (
    SPLIT_SPELLINGS,
    deal_folds,
    draw_folds,
    draw_splits,
    group_codes,
    in_split_order,
)

# Past this share, malformed rows or rare classes mean that the file is not what it seemed.
MAX_FAULTY_SHARE = 0.25
MALFORMED = "wrong number of fields or malformed"


def table_dataset(settings: TableSettings) -> Dataset:
    wanted = [*settings.inputs, settings.label]
    table = open_table(Path(settings.file), settings.format, wanted, settings.sheet)
    return labelled_dataset(table, table.read(), settings)


def labelled_dataset(table: Table, cells: pd.DataFrame, settings: TableSettings) -> Dataset:
    schema = _schema(table, cells, settings)
    dropped = Dropped()
    rows = _usable_rows(table, cells, schema, settings, dropped)
    if settings.split:
        rows = _with_given_splits(rows, table, dropped)
    if settings.test_file:
        train = rows if settings.split else rows.assign(split="train")
        rows = pd.concat([train, _test_rows(table, schema, settings, dropped)])
    rows = rows.assign(label=class_names(rows["label"], schema.label in schema.cased))
    rows = _with_classes(rows, f"{table}: the column {settings.label}", dropped)
    if len(rows) < MIN_ROWS:
        raise _too_few(len(rows), table, dropped)
    classes = order_classes(rows["label"], settings.positive, table)
    rows = rows.assign(label=pd.Index(classes).get_indexer(rows["label"]))
    distinct = few_inputs(rows.filter(like="input_")) if settings.fills else 0
    had_validation = "validation" in set(rows.get("split", ()))
    rows = _with_all_splits(rows, settings, part_repeats=bool(distinct))

    notes = []
    if schema.format.decimal == "," and not settings.format.decimal:
        notes.append("A comma is read as the decimal mark, and a point as grouping thousands.")
    if distinct:
        notes.append(f"The rows have only {distinct} different inputs, so the splits share them.")
    if settings.search_folds and had_validation:
        notes.append("The validation rows are trained on, since search_folds takes their place.")
    if settings.folds and "fold" not in rows:
        notes.append("folds is not used, since this table has test rows or a test share.")
    schema = schema.model_copy(update={"classes": classes})
    others = filter(None, [settings.label, settings.split, settings.group])
    used = {*schema.columns, *map(table.find, others)}
    unused = {name: "not named as an input" for name in table.columns if name not in used}
    dataset = Dataset(in_split_order(rows), schema, dropped.counts, dropped.lines, unused, notes)
    _check_splits(dataset, table, settings)
    return dataset


def _schema(table: Table, cells: pd.DataFrame, settings: TableSettings) -> Schema:
    """All but the classes."""
    columns, label = tuple(map(table.find, settings.inputs)), table.find(settings.label)
    if len({*columns, label}) <= len(columns):
        raise QheadError(f"{table}: one column is named twice. Give each column one role.")
    format = settings.format.completed(**table.format.model_dump())
    if not format.decimal:
        numbers = cells[list(columns[: len(settings.numeric)])].dropna()
        format = format.completed(decimal=decimal_mark(numbers, format.separator, table, ask=False))
    categorical = tuple(map(table.find, settings.categorical))
    worded = (*categorical, label) if settings.is_recent else ()
    return Schema(
        kind=settings.kind,
        columns=columns,
        label=label,
        classes=(),
        categorical=categorical,
        cased=tuple(name for name in worded if case_matters(cells[name], table.in_memory)),
        missing="fill" if settings.fills else "drop",
        format=format,
        file_columns=tuple(table.columns),
    )


def _usable_rows(
    table: Table,
    cells: pd.DataFrame,
    schema: Schema,
    settings: TableSettings,
    dropped: Dropped,
    where: str = "",
) -> pd.DataFrame:
    """The inputs, with `label` and any `split` and `group` as written, indexed by line."""
    named = {"label": settings.label, "split": settings.split, "group": settings.group}
    others = {role: cells[table.find(name)] for role, name in named.items() if name}
    chosen = cells[list(map(table.find, schema.columns))]
    inputs, faults = read_cells(chosen, schema, schema.format.decimal or ".", table)
    faults[others["label"].isna()] = MALFORMED
    rows = pd.concat([inputs, pd.DataFrame(others).assign(where=where, fault=faults)], axis=1)
    for fault in filter(None, faults.unique()):
        rows = dropped.without(rows, rows["fault"] == fault, fault)
    if (~faults.isin(["", "blank text"])).mean() > MAX_FAULTY_SHARE:
        fill = " or set missing: fill" if settings.numeric and not settings.fills else ""
        raise QheadError(
            f"{table}: only {len(rows):,} of {len(cells):,} rows can be read. "
            f"Mend the others{fill}. {dropped}."
        )
    if rows.empty:
        raise _too_few(0, table, dropped)
    return rows


def _test_rows(
    train: Table, schema: Schema, settings: TableSettings, dropped: Dropped
) -> pd.DataFrame:
    """A test file is written as the training file is, but for any title and its quoting."""
    path = Path(settings.test_file or "")
    if path.suffix.lower() != Path(settings.file).suffix.lower() and path.suffix.lower() in TYPES:
        raise QheadError(f"{path} is another type of file than {train}. Save the two alike.")
    format = schema.format.model_copy(update={"skip": None, "quoted": None})
    table = open_table(path, format, [*schema.columns, schema.label])
    if format.header is False and table.columns != train.columns:
        raise QheadError(
            f"{table} has {len(table.columns)} columns, and {train} has {len(train.columns)}. "
            "With no header, the two need the same columns."
        )
    unsplit = settings.model_copy(update={"split": None})
    rows = _usable_rows(table, table.read(), schema, unsplit, dropped, f" in {path.name}")
    return rows.assign(split="test")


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
    """The rows that have a class large enough to learn."""
    rows = dropped.without(rows, rows["label"] == "", "blank label")
    for split, labels in (
        rows.groupby("split")["label"] if "split" in rows else [("", rows["label"])]
    ):
        if set(labels) == {PLACEHOLDER}:
            raise QheadError(
                f"{source} is {PLACEHOLDER} in every {split + ' ' if split else ''}row: a "
                "placeholder for withheld labels, which cannot be scored. Use labelled rows."
            )
    refuse_continuous(rows["label"], source)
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


def _with_all_splits(
    rows: pd.DataFrame, settings: TableSettings, part_repeats: bool
) -> pd.DataFrame:
    """Carve from train whichever of validation and test the file does not give, or make folds."""
    if "split" not in rows:
        rows = rows.assign(split="train")
    drawn = rows.assign(input_place=range(len(rows))) if part_repeats else rows
    kind, seed, given = settings.kind, settings.split_seed, set(rows["split"])
    missing = {name: share for name, share in settings.shares.items() if name not in given}
    if settings.search_folds:
        rows = rows.assign(split=rows["split"].replace("validation", "train"))
    if settings.folds and not settings.test and "test" in missing:
        share = 0 if settings.search_folds else settings.validation
        rows = rows.assign(**draw_folds(drawn, kind, settings.folds, share, seed))
        del missing["test"]
    if missing:
        train = rows["split"] == "train"
        rows.loc[train, "split"] = draw_splits(drawn[train], kind, missing, seed)
    if settings.search_folds:
        train, rows = (rows["split"] == "train").to_numpy(), rows.assign(search_fold=-1)
        # With the same seed, these would be the folds that test.
        dealt = deal_folds(drawn[train], kind, settings.search_folds, seed ^ 1)
        rows.loc[train, "search_fold"] = dealt
    return rows.assign(group=group_codes(rows["group"])) if "group" in rows else rows


def _check_splits(dataset: Dataset, table: Table, settings: TableSettings) -> None:
    together = f"the rows of each {settings.group}" if settings.group else "repeated inputs"
    remedy = (
        "Move some rows between the splits, or remove the key split."
        if settings.split or settings.test_file
        else f"A split keeps {together} together, so each class needs more different ones."
    ) + f" Or use fewer folds ({'folds=' if table.in_memory else '--folds'})." * bool(dataset.folds)
    if dataset.search_folds < settings.search_folds:
        raise QheadError(
            f"{table}: the training rows fill only {dataset.search_folds} folds, since {together} "
            "stay together. Lower search_folds."
        )
    classes, labels = dataset.schema.classes, dataset.rows["label"].to_numpy()
    for partition, members in dataset.partitions().items():
        # The folds' test rows are scored together, so one fold may lack a class.
        least = {"train": len(classes), "validation": 2, "test": 2}
        if dataset.folds:
            least["test"] = int(partition != FINAL)
        if dataset.search_folds:
            is_search = SEARCH in partition
            least |= {"validation": int(is_search), "test": 0 if is_search else least["test"]}
        for split, count in least.items():
            present = set(labels[members.get(split, [])].tolist())
            if len(present) < count:
                absent = next(name for label, name in enumerate(classes) if label not in present)
                of = "" if partition == FINAL else f" of {partition}"
                raise QheadError(
                    f"{table}: the {split} split{of} has no row of the class {absent}. {remedy}"
                )


def _too_few(count: int, table: Table, dropped: Dropped) -> QheadError:
    left_out = f" Left out: {dropped}." if dropped.counts else ""
    return QheadError(
        f"{table} has {count} usable rows. A study needs {MIN_ROWS} or more.{left_out}"
    )
