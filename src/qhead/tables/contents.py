"""What a column appears to hold, judged from a sample of its cells."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import pandas as pd

from qhead.tables import names
from qhead.tables.labels import class_key
from qhead.tables.numbers import is_number
from qhead.tables.repeats import folded
from qhead.tables.splitting import SPLIT_SPELLINGS


@dataclass(frozen=True)
class Column:
    name: str
    cells: list[str]  # those that are not blank, in the file's order
    is_sparse: bool

    @cached_property
    def values(self) -> set[str]:
        return set(map(class_key, set(self.cells)))

    @cached_property
    def holds_numbers(self) -> bool:
        return sum(map(is_number, self.cells)) > len(self.cells) / 2

    @property
    def holds_splits(self) -> bool:
        known = [SPLIT_SPELLINGS.get(folded(cell)) for cell in self.cells]
        return any(known) if names.key(self.name) == "split" else "train" in known and all(known)

    @property
    def holds_ids(self) -> bool:
        """By name, or as whole numbers that never repeat and are sorted, dense or of one length."""
        if names.is_id(self.name):
            return True
        if not all(map(str.isdecimal, self.cells)) or len(self.values) < len(self.cells):
            return False
        ids = list(map(float, self.cells))
        return bool(ids) and (
            ids in (sorted(ids), sorted(ids, reverse=True))
            or max(ids) - min(ids) < 2 * len(ids)
            or len(set(map(len, self.cells))) == 1
        )

    @property
    def holds_classes(self) -> bool:
        is_fractional = self.holds_numbers and any("." in value for value in self.values)
        return 2 <= len(self.values) <= len(self.cells) / 2 and not is_fractional

    @property
    def holds_words(self) -> bool:
        """Mostly letters, and too varied to be categories."""
        joined = "".join(self.cells[:200])
        has_letters = sum(map(str.isalpha, joined)) > len(joined) / 2
        return has_letters and len(self.values) > min(len(self.cells) / 2, 100)

    @property
    def holds_text(self) -> bool:
        """By name, or as varied phrases. Some scripts put no spaces between words."""
        if names.stem(self.name) in names.TEXT_NAMES and not self.holds_numbers:
            return not self.holds_classes or any(" " in value for value in self.values)
        if self.is_sparse or names.is_id(self.name):
            return False
        phrases = sum(
            len(cell.split()) > 2 or (len(cell) > 7 and not cell.isascii()) for cell in self.cells
        )
        return self.holds_words and phrases > len(self.cells) / 2


def profile(sample: pd.DataFrame) -> list[Column]:
    filled = {
        str(name): [cell for cell in cells.tolist() if cell] for name, cells in sample.items()
    }
    return [Column(name, cells, len(cells) <= len(sample) / 2) for name, cells in filled.items()]


def choose_texts(candidates: list[str]) -> list[str]:
    """The one text or the one pair that `candidates` must mean, or nothing if that is open."""
    candidates = [
        name for name in candidates if names.key(name) not in names.NOTE_NAMES
    ] or candidates
    familiar = [name for name in candidates if names.stem(name) in names.TEXT_NAMES]
    pairs = [pair for two in combinations(familiar or candidates, 2) if (pair := _as_pair(*two))]
    if len(pairs) == 1:
        return pairs[0]
    # Beside a column called `text`, another may be its title as well as its partner.
    return candidates if len(candidates) == 1 or (len(candidates) == 2 and not familiar) else []


def _as_pair(*two: str) -> list[str]:
    """Two names in their natural order, if they go together."""
    if names.stem(two[0]) == names.stem(two[1]):
        return sorted(two, key=names.key)
    by_key = {names.key(name): name for name in two}
    known = (pair for pair in names.PAIR_NAMES if set(pair) == set(by_key))
    return [by_key[key] for key in next(known, ())]
