"""Rows that cannot be used are left out, but never quietly."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

LINES_SHOWN = 10


@dataclass
class Dropped:
    """How many rows were left out for each reason, and the lines of the first few."""

    counts: dict[str, int] = field(default_factory=dict)
    lines: dict[str, list[int]] = field(default_factory=dict)

    def without(self, rows: pd.DataFrame, unusable: pd.Series, reason: str) -> pd.DataFrame:
        """`rows` are indexed by line, and `where` tells those of a second file apart."""
        if not unusable.any():
            return rows
        for where, lines in rows.loc[unusable, ["where"]].groupby("where").groups.items():
            self.counts[f"{reason}{where}"] = len(lines)
            self.lines[f"{reason}{where}"] = lines[:LINES_SHOWN].tolist()
        return rows[~unusable]

    def __str__(self) -> str:
        return "; ".join(
            f"{reason}: {count:,} ({list_lines(self.lines[reason], count)})"
            for reason, count in self.counts.items()
        )


def list_lines(lines: Sequence[int], count: int) -> str:
    """The first few of `count` lines."""
    lines = lines[:LINES_SHOWN]
    shown = ", ".join(map(str, lines)) + (", ..." if count > len(lines) else "")
    return f"line {shown}" if count == 1 else f"lines {shown}"
