"""What people call their columns."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from qhead.base.errors import QheadError, suggest

TEXT_NAMES = {
    *("text", "sentence", "sent", "string", "question", "answer", "premise", "hypothesis"),
    *("query", "passage", "review", "message", "tweet", "body", "content", "document", "utterance"),
}
PAIR_NAMES = [
    ("premise", "hypothesis"),
    ("question", "sentence"),
    ("question", "answer"),
    ("query", "passage"),
]
PLAIN_LABEL_NAMES = {"label", "labels", "goldlabel", "target", "isduplicate"}
LABEL_NAMES = {*PLAIN_LABEL_NAMES, "class", "y", "quality"}  # which features are called too
NOTE_NAMES = {"note", "notes", "comment", "comments", "remark", "remarks"}

COUNTER_NAMES = {"", "index", "row", "rownumber", "no", "nr", "key", "ref"}  # or measurements

_ID_WORD = re.compile(r"(q|u|uu|gu|user|pair|row)?ids?|idx|unnamed")


def words(name: str) -> list[str]:
    """`PassengerId`, `qid1` and `#1 String` each have two."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"\d+|[^\W\d_]+", spaced.casefold())


@lru_cache(2**16)
def key(name: str) -> str:
    """The same for `is_duplicate` and `Is Duplicate`."""
    return "".join(words(name))


def stem(name: str) -> str:
    """The same for the two names of a pair, such as `text_a` and `text_b`."""
    return "".join(word for word in words(name) if word not in ("1", "2", "a", "b"))


def is_familiar(name: str) -> bool:
    return stem(name) in TEXT_NAMES or key(name) in LABEL_NAMES or key(name) == "id"


def is_id(name: str) -> bool:
    return any(map(_ID_WORD.fullmatch, words(name)))


def match(name: str, columns: Sequence[str]) -> str | None:
    """The one column called `name`, give or take case, spaces and punctuation."""
    if name in columns:
        return name
    alike = [column for column in columns if key(column) == key(name) != ""]
    return alike[0] if len(alike) == 1 else None


def find(name: str, columns: Sequence[str], source: object) -> str:
    column = match(name, columns)
    if column is None:
        raise QheadError(f"{source} has no column {name}. {suggest(name, columns)}")
    return column
