"""Choose a table's columns for the user where only one choice makes sense, and otherwise ask."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import pandas as pd
from pydantic import ValidationError

from qhead.base.errors import QheadError
from qhead.base.settings import explain
from qhead.tables import names
from qhead.tables.cells import decimal_mark
from qhead.tables.contents import CATEGORIES, NUMBERS, PHRASES, TEXT, WORDS, Column
from qhead.tables.dataset import Dataset
from qhead.tables.formats.table import Table
from qhead.tables.labelled import labelled_dataset
from qhead.tables.labels import case_matters, class_key
from qhead.tables.settings import TableSettings
from qhead.tables.splitting import SPLIT_SPELLINGS

FOLDS = 5
FOLD_BELOW_ROWS = 5000
CATEGORY_WORDS = 3
PROSE_WORDS = 8  # longer than a name, an address or a product


def settle_columns(
    table: Table, cells: pd.DataFrame, ignore: Sequence[str] = (), **given: Any
) -> tuple[TableSettings, Dataset]:
    """The block of params.yaml that completes the keys `given`, and the rows that it gives."""
    block = {key: value for key, value in given.items() if value not in (None, (), [])}
    block |= {key: table.find(block[key]) for key in ("label", "split", "group") if key in block}
    for key in ("text", "numeric", "categorical"):
        block[key] = [table.find(name) for name in block.get(key, ())]
    unused = {table.find(name): "ignored" for name in ignore}
    taken = {*unused, *block["text"], *block["numeric"], *block["categorical"]}
    taken |= {block.get(key) for key in ("label", "split", "group")}
    whole, is_bare = cells.dropna(), table.format.header is False
    free = [
        Column(name, whole[name], may_be_id=is_bare and name == table.columns[0])
        for name in table.columns
        if name not in taken
    ]

    splits = [column.name for column in free if column.holds_splits]
    if "split" not in block and splits:
        block["split"] = _only(splits, table, "the splits", "--split COLUMN")
    free = [column for column in free if column.name != block.get("split")]
    block["label"] = block.get("label") or _choose_label(free, table)
    free = [column for column in free if column.name != block["label"]]
    if not (block["text"] or block["numeric"]):
        echoes = [column for column in free if _restates(column, whole, block["label"])]
        unused |= {column.name: "restates the label" for column in echoes}
        free = [column for column in free if column not in echoes]
        _choose_inputs(block, free, table)
        inputs = {*block["text"], *block["numeric"], *block["categorical"]}
        beside = ", beside the text" if block["text"] else ", in a table of features"
        for column in (column for column in free if column.name not in inputs):
            is_usable = column.holds in (NUMBERS, CATEGORIES, TEXT, PHRASES, WORDS)
            unused[column.name] = column.holds + beside * is_usable
    return settle_block(table, cells, block, unused)


def settle_block(
    table: Table, cells: pd.DataFrame, block: dict[str, Any], unused: dict[str, str]
) -> tuple[TableSettings, Dataset]:
    """The rest of a `block` whose columns are chosen, and its rows."""
    whole = cells.dropna()
    format = table.format
    if block["numeric"] and not format.decimal:
        mark = decimal_mark(whole[block["numeric"]], format.separator, table, ask=True)
        format = format.completed(decimal=mark)
    splits = list(map(class_key, whole[block["split"]].unique())) if "split" in block else []
    has_test = {"test", "test_file"} & set(block) or "test" in map(SPLIT_SPELLINGS.get, splits)
    is_small = len(cells) < FOLD_BELOW_ROWS and not has_test
    stated = {"file": str(table.source), "sheet": table.sheet, "format": format}
    try:
        settings = TableSettings.model_validate({**stated, "folds": FOLDS * is_small, **block})
    except ValidationError as error:
        raise QheadError(explain(error, str(table))) from None
    dataset = labelled_dataset(table, cells, settings)
    classes = dataset.schema.classes
    found = {"positive": classes[1] if len(classes) == 2 else None, "folds": dataset.folds}
    return settings.model_copy(update=found), replace(dataset, unused=dataset.unused | unused)


def _choose_label(columns: list[Column], table: Table) -> str:
    keys = {column.name: names.key(column.name) for column in columns}
    label_names = names.LABEL_NAMES - ({"y"} if "x" in keys.values() else set())  # a coordinate
    if len(named := [name for name, key in keys.items() if key in label_names]) == 1:
        last = columns[-1]
        if keys[named[0]] in names.PLAIN_LABEL_NAMES or not last.holds_classes:
            return named[0]
        return _only(list(dict.fromkeys([*named, last.name])), table, "the label", "--label COLUMN")
    candidates = [column for column in columns if column.holds_classes]
    candidates = [column for column in candidates if column.holds != "mostly blank"] or candidates
    if candidates and (table.format.header is False or table.format.type == "arff"):
        bits = [column.name for column in candidates if column.values == {"0", "1"}]
        if len(bits) == 1 and columns[-1].holds == PHRASES:
            return bits[0]
        last = candidates[-1]  # by custom, unless another is as likely
        rivals = [c for c in candidates if c.holds != NUMBERS or len(c.values) <= len(last.values)]
        worded = [column for column in candidates if column.holds != NUMBERS]
        if last is columns[-1] and ([last] in (rivals, worded) or table.format.type == "arff"):
            return last.name
    others = [column.name for column in columns if column.holds == NUMBERS]
    # A count amid measurements is as likely an input, beside a target that is continuous.
    counts = [c for c in columns[1:-1] if c.name in others and len(c.values) > 2]
    if candidates[:1] and candidates[-1] in counts and columns[-1].holds == NUMBERS:
        candidates.append(columns[-1])
    return _only([c.name for c in candidates] or others, table, "the label", "--label COLUMN")


def _restates(column: Column, cells: pd.DataFrame, label: str) -> bool:
    """Whether a column is the label in other words, and so no input."""
    is_candidate = column.holds != TEXT and not column.may_be_text and column.holds_classes
    if not is_candidate or len(column.values) > cells[label].nunique():
        return False
    pairs = cells[[column.name, label]].drop_duplicates().to_numpy()
    cased = column.cased, case_matters(cells[label])
    keys = {tuple(map(class_key, pair, cased)) for pair in pairs if all(pair)}
    return len(keys) == len({cell for cell, _ in keys}) == len({label for _, label in keys}) > 1


def _choose_inputs(block: dict[str, Any], columns: list[Column], table: Table) -> None:
    """A column named as a text is the input. Other phrases give way to two or more features."""
    features = [column for column in columns if column.holds in (NUMBERS, CATEGORIES)]
    texts = [column for column in columns if column.holds in (TEXT, PHRASES)]
    is_prose = any(column.holds == TEXT for column in texts)
    worded = [column for column in features if column.may_be_text]
    if not block["categorical"]:
        if is_prose or worded == features:
            texts = [column for column in columns if column in texts or column in worded]
            features = [column for column in features if column not in worded]
            # Short values that recur could be categories, of many kinds or on a survey's scale.
            is_short = all(c.repeats and c.words <= CATEGORY_WORDS for c in texts)
            doubtful = texts if is_short and len(features) + len(texts) > 1 else []
        else:
            doubtful = [column for column in worded if column.words >= PROSE_WORDS]
        if doubtful:
            name = doubtful[0].name
            raise QheadError(
                f"{table}: {name} could hold texts or categories. "
                f"Settle it with --text {name} or --categorical {name}."
            )
    is_prose = is_prose or len(features) < 2 or bool(_pairs([column.name for column in texts]))
    if block["categorical"] or (features and not (texts and is_prose)):
        prose = [column.name for column in texts if column.words >= PROSE_WORDS]
        if prose and not block["categorical"]:
            raise QheadError(
                f"{table}: the input could be the text in {prose[0]} or the other columns. "
                f"Settle it with --text {prose[0]} or --ignore {prose[0]}."
            )
        for column in features:
            is_numeric = column.holds == NUMBERS and column.name not in table.categorical
            block["numeric" if is_numeric else "categorical"].append(column.name)
        return
    found = [column.name for column in texts] or [c.name for c in columns if c.holds == WORDS]
    found = [name for name in found if names.key(name) not in names.NOTE_NAMES] or found
    familiar = [name for name in found if names.stem(name) in names.TEXT_NAMES]
    if len(pairs := _pairs(familiar or found)) == 1:
        block["text"] = pairs[0]
    elif len(found) == 2 and not familiar:  # beside `text`, the other might be only its title
        block["text"] = found
    else:
        block["text"] = [_only(found, table, "the text", "--text COLUMN, twice for pairs")]


def _pairs(columns: list[str]) -> list[list[str]]:
    """The names that go together, in their natural order."""
    by_key = {names.key(name): name for name in columns}
    known = [[by_key[key] for key in pair] for pair in names.PAIR_NAMES if set(pair) <= set(by_key)]
    twos = combinations(sorted(columns, key=names.key), 2)
    return known + [[a, b] for a, b in twos if names.stem(a) == names.stem(b)]


def _only(candidates: list[str], table: Table, role: str, flag: str) -> str:
    if len(candidates) == 1:
        return candidates[0]
    shown = ", ".join((candidates or table.columns)[:30])
    raise QheadError(
        f"{table}: cannot tell which column holds {role}. "
        f"{'Candidates' if candidates else 'Its columns'}: {shown}.\nName it with {flag}."
    )
