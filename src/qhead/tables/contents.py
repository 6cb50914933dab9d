"""What a column appears to hold."""

from functools import cached_property

import numpy as np
import pandas as pd

from qhead.tables import names
from qhead.tables.cells import BLANK, NO_NUMBER, any_numbers
from qhead.tables.labels import case_matters, class_key
from qhead.tables.limits import MAX_CATEGORIES, MAX_CLASSES, MIN_CLASS_ROWS
from qhead.tables.splitting import SPLIT_SPELLINGS

# What a column holds. The others are the reasons for leaving one unused.
NUMBERS, CATEGORIES, TEXT, PHRASES, WORDS = "numbers", "categories", "text", "free text", "words"
DATES = "dates or times"

_YEAR, _MONTH = r"(19|20)\d\d", "(0?[1-9]|1[0-2])"
_DATE = (
    rf"{_MONTH}[-./]{_YEAR}|{_YEAR}[-/]{_MONTH}|\d\d?:\d\d.*|"
    r"\d+[-./ ](\d\d?|[A-Za-z]{3})[-./ ]\d+([ T].*)?"
)


class Column:
    """One that is `in_memory` was given as a feature, whatever its name and its holes."""

    def __init__(
        self, name: str, cells: pd.Series, may_be_id: bool = False, in_memory: bool = False
    ) -> None:
        self.name, self.rows, self.may_be_id = name, len(cells), may_be_id
        self.in_memory, self.cased = in_memory, case_matters(cells, in_memory)
        places, distinct = cells.factorize()
        filled = ~distinct.str.fullmatch(BLANK.pattern)
        self.distinct, self.counts = pd.Series(distinct[filled]), np.bincount(places)[filled]
        self.numbers = any_numbers(self.distinct).to_numpy()

    @cached_property
    def values(self) -> set[str]:
        return {class_key(v, self.cased) for v in self.distinct.array[: 2 * MAX_CLASSES].tolist()}

    @cached_property
    def holds(self) -> str:
        if len(self.values) < 2:
            return "one value throughout" if self.values else "empty"
        if not self.in_memory:
            if self.counts.sum() <= self.rows / 2:
                return "mostly blank"
            is_named_id = names.is_id(self.name) and self._share(self.numbers % 1 > 0) < 0.5
            if is_named_id or self._counts_rows:
                return "an id"
            if names.key(self.name) == "date":
                return DATES
        if self._share(self.distinct.str.fullmatch(_DATE)) > 0.9:
            return DATES
        if self.holds_numbers:
            return NUMBERS
        if self.repeats and len(self.values) <= MAX_CATEGORIES:
            return CATEGORIES
        if names.stem(self.name) in names.TEXT_NAMES and not self.in_memory:
            return TEXT
        joined = "".join(self.distinct[:200])
        if sum(map(str.isalpha, joined)) <= len(joined) / 2:
            return "neither numbers nor a few categories"
        # Some scripts put no spaces between words.
        is_unspaced = self._share(self.distinct.str.contains("[^ -\u024f]{4}")) > 0.5
        return PHRASES if self.words > 2 or is_unspaced else WORDS

    @cached_property
    def holds_numbers(self) -> bool:
        """Give or take a few slips. A value that recurs, as `3+` does, makes few values a scale."""
        odd = np.isnan(self.numbers)
        if odd.any():
            odd &= ~self.distinct.str.fullmatch(NO_NUMBER.pattern).to_numpy()
        if len(self.values) <= 20 and (self.counts[odd] >= MIN_CLASS_ROWS).any():
            return False
        return self._share(~np.isnan(self.numbers)) > 9 * self._share(odd)

    @property
    def repeats(self) -> bool:
        return len(self.values) <= self.counts.sum() / 2 and len(self.values) < MAX_CLASSES

    @property
    def may_be_text(self) -> bool:
        """Categories of several words, under a name such as `body`."""
        is_named = names.stem(self.name) in names.TEXT_NAMES
        return is_named and self.holds == CATEGORIES and self.words > 1

    @property
    def holds_classes(self) -> bool:
        is_fractional = self.holds == NUMBERS and (self.numbers % 1 > 0).any()
        is_few = 2 <= len(self.values) <= min(self.counts.sum() / 2, MAX_CLASSES)
        return is_few and not is_fractional and self.holds not in ("an id", DATES)

    @property
    def holds_splits(self) -> bool:
        known = [SPLIT_SPELLINGS.get(value) for value in self.values]
        return any(known) if names.key(self.name) == "split" else "train" in known and all(known)

    @cached_property
    def words(self) -> float:
        return float(self.distinct[:200].str.split().str.len().median())

    @property
    def _counts_rows(self) -> bool:
        """Whole numbers that never repeat: with few gaps, or under a name such as `no`."""
        if len(self.counts) < 0.95 * self.counts.sum() or not all(map(str.isdecimal, self.values)):
            return False
        is_dense = np.ptp(self.numbers) < 1.5 * len(self.counts)
        is_serial = self.may_be_id and np.median(self.numbers) >= 10_000
        return is_dense or is_serial or names.key(self.name) in names.COUNTER_NAMES

    def _share(self, chosen: pd.Series | np.ndarray) -> float:
        return float(self.counts[np.asarray(chosen)].sum() / max(self.counts.sum(), 1))
