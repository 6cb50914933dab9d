"""From what people write in a label column to ordered classes."""

import re

import pandas as pd

from qhead.base.errors import QheadError, suggest
from qhead.tables.repeats import folded

PLACEHOLDER = "-1"
MISSING_NUMBERS = {"na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}
POSITIVE = {
    *("1", "yes", "y", "true", "t", "positive", "pos", "good", "spam", "ja", "oui", "sí"),
    *("duplicate", "paraphrase", "same", "similar", "match", "equivalent", "entailment"),
}
NEGATIVE = {"0", "no", "n", "false", "f", "negative", "neg", "bad", "ham", "different", "other"}

_NUMBER = re.compile(r"[+-]?[0-9]{1,15}([.,][0-9]+)?(e[+-]?[0-9]{1,2})?")


def class_key(label: str) -> str:
    """The same for `Yes` and ` yes`, and for `1` and `1.0`."""
    key = folded(label).replace("\N{MINUS SIGN}", "-")
    return f"{float(key.replace(',', '.')) + 0:.15g}" if _NUMBER.fullmatch(key) else key


def class_names(labels: pd.Series) -> pd.Series:
    """Each label as its class's commonest spelling. Among numbers, `n/a` and the like are blank."""
    keys = {label: class_key(str(label)) for label in labels.value_counts().index}
    numbered = all(_NUMBER.fullmatch(key) or key in {"", *MISSING_NUMBERS} for key in keys.values())
    spellings: dict[str, str] = dict.fromkeys(MISSING_NUMBERS if numbered else (), "")
    for label, key in keys.items():
        spellings.setdefault(key, key if _NUMBER.fullmatch(key) else " ".join(str(label).split()))
    return labels.map({label: spellings[key] for label, key in keys.items()}).astype("str")


def order_classes(labels: pd.Series, positive: str | None, source: object) -> tuple[str, ...]:
    """Numbers by value and words by alphabet, except that the positive one of two comes last."""
    counts = labels.value_counts().to_dict()
    numbered = all(_NUMBER.fullmatch(name) for name in counts)
    classes = sorted(counts, key=float) if numbered else sorted(counts, key=folded)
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
    keys = {class_key(name): name for name in classes}
    # YAML reads a bare `yes` or `no` as a truth value.
    for key in {"true": ["true", "yes"], "false": ["false", "no"]}.get(
        positive, [class_key(positive)]
    ):
        if key in keys:
            return keys[key]
    raise QheadError(
        f"{source} has no class {positive} to be positive. {suggest(positive, classes)}"
    )
