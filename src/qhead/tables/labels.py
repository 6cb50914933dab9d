"""From what people write in a label column to ordered classes."""

import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pandas as pd

from qhead.base.errors import QheadError, suggest
from qhead.tables.cells import BLANK, NO_NUMBER
from qhead.tables.limits import MAX_CLASSES, MIN_CLASS_ROWS
from qhead.tables.repeats import folded

PLACEHOLDER = "-1"
MANY_VALUES = 20  # more numbers than this are seldom the codes of classes
POSITIVE = {
    *("1", "yes", "y", "true", "t", "positive", "pos", "good", "spam", "ja", "oui", "sí"),
    *("duplicate", "paraphrase", "same", "similar", "match", "equivalent", "entailment"),
}
NEGATIVE = {"0", "no", "n", "false", "f", "negative", "neg", "bad", "ham", "different", "other"}
_SHORT_WORDS = {*POSITIVE, *NEGATIVE, "m", "ok"}

_NUMBER = re.compile(r"[+-]?[0-9]{1,15}([.,][0-9]+)?(e[+-]?[0-9]{1,2})?")
_WHOLE = re.compile(r"[+-]?(0|[1-9][0-9]{0,14})([.,]0+)?")


def case_matters(cells: pd.Series, exact: bool = False) -> bool:
    """Whether values that differ only in case are different values, as AA, Aa and aa are.

    If `exact`, any are. Otherwise not a rare slip, nor one word typed as yes, Yes and YES.
    """
    counts = cells.value_counts()[: 2 * MAX_CLASSES]
    written = counts.index.tolist()
    if len(set(map(str.casefold, written))) == len(written):
        return False
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for cell, count in zip(written, counts.tolist(), strict=True):
        if not BLANK.fullmatch(cell):
            spellings[folded(cell)][folded(cell, cased=True)] += count
    for key, own in spellings.items():
        is_word = key in _SHORT_WORDS or (len(key) > 2 and len(set(key)) > 1)
        usual = {key, key.upper(), key.title(), key.capitalize()} if is_word else set()
        others = sum(count for cell, count in own.most_common()[1:] if exact or cell not in usual)
        is_slip = len(spellings) > 1 and (others < MIN_CLASS_ROWS or others <= own.total() / 10)
        if others and (exact or not is_slip):
            return True
    return False


def class_key(label: str, cased: bool = False) -> str:
    """The same for `Yes` and ` yes`, and for `1` and `1.0`, but not for `3.1` and `3.10`."""
    key = folded(label, cased).replace("\N{MINUS SIGN}", "-")
    return _number_key(key) if _WHOLE.fullmatch(key) else key


def _number_key(key: str) -> str:
    return f"{float(key.replace(',', '.')) + 0:.15g}" if _NUMBER.fullmatch(key) else key


def class_names(labels: pd.Series, cased: bool) -> pd.Series:
    """Each label as its class's commonest spelling, or as blank if it stands for no class."""
    written = [str(label) for label in labels.value_counts().index if not BLANK.fullmatch(label)]
    keys = {label: class_key(label) for label in written if not NO_NUMBER.fullmatch(label)}
    if not all(map(_NUMBER.fullmatch, keys.values())):
        spellings: dict[str, str] = {}
        keys = {x: spellings.setdefault(folded(x, cased), " ".join(x.split())) for x in written}
    elif len(set(map(_number_key, keys.values()))) == len(set(keys.values())):
        keys = {label: _number_key(key) for label, key in keys.items()}
    return labels.map(keys).fillna("").astype("str")


def refuse_continuous(labels: Any, source: str = "y") -> None:
    """A measurement has many different numbers, which are fractional or hardly repeat."""
    counts = pd.Series(np.ravel(labels)).astype("str").value_counts()
    if counts.empty or not all(_NUMBER.fullmatch(str(label)) for label in counts.index):
        return
    is_many = len(counts) > MANY_VALUES
    if all(float(str(label).replace(",", ".")).is_integer() for label in counts.index):
        is_continuous = is_many and (counts < MIN_CLASS_ROWS).mean() > 0.2
    else:
        is_continuous = is_many or len(counts) > counts.sum() / 2
    if is_continuous:
        raise QheadError(
            f"{source} is a continuous target, with {len(counts):,} different numbers, and qhead "
            "only classifies. Cut it into classes, such as above and below a threshold, or name "
            "another label."
        )


def order_classes(labels: pd.Series, positive: str | None, source: object) -> tuple[str, ...]:
    """Numbers by value and words by alphabet, except that the positive one of two comes last."""
    counts = labels.value_counts().to_dict()
    numbered = all(_NUMBER.fullmatch(name) for name in counts)
    classes = sorted(sorted(counts), key=folded)
    if numbered:
        classes.sort(key=lambda name: float(_number_key(name)))
    if positive is not None:
        chosen = _named(positive, classes, source)
        classes.sort(key=lambda name: name == chosen)
    elif len(classes) == 2 and not numbered:
        # Where the words do not tell, the rarer class is the one worth finding.
        classes.sort(key=lambda name: (_positivity(name, list(counts)), -counts[name]))
    return tuple(classes)


def _positivity(name: str, classes: list[str]) -> int:
    key = folded(name)
    others = "|".join(re.escape(folded(other)) for other in classes if other != name)
    is_negated = re.match(rf"(not|non|no)[\W_]|(not|non|un|in|ir|dis)({others})$", key)
    return -1 if is_negated or key in NEGATIVE else int(key in POSITIVE)


def _named(positive: str, classes: list[str], source: object) -> str:
    if len(classes) != 2:
        raise QheadError(
            f"{source} has {len(classes)} classes, so none is positive. Remove that key."
        )
    if positive in classes:
        return positive
    keys = {key(name): name for name in classes for key in (_number_key, class_key)}
    # YAML reads a bare `yes` or `no` as a truth value.
    for key in {"true": ["true", "yes"], "false": ["false", "no"]}.get(
        positive, [class_key(positive), _number_key(positive)]
    ):
        if key in keys:
            return keys[key]
    raise QheadError(
        f"{source} has no class {positive} to be positive. {suggest(positive, classes)}"
    )
