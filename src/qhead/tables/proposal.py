"""How `qhead init` reads a table, and what it shows of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from qhead.tables.columns import settle_columns
from qhead.tables.dataset import Dataset
from qhead.tables.formats.table import open_table
from qhead.tables.settings import Format, TableSettings
from qhead.tables.summary import describe, summarise

COLUMNS_SHOWN = 40


@dataclass(frozen=True)
class Proposal:
    settings: TableSettings  # tried on the whole file, and so known to work
    dataset: Dataset
    first_rows: pd.DataFrame

    def __str__(self) -> str:
        table = self.settings
        format = table.format.model_dump(exclude_none=True)
        unused = self.dataset.unused.items()
        choices: dict[str, Sequence[str | None]] = {
            "Format": [f"{key} {value!r}" for key, value in format.items()],
            "Sheet": [table.sheet],
            "Text": table.text,
            "Numbers": table.numeric,
            "Categories": table.categorical,
            "Label": [table.label],
            "Classes": self.dataset.schema.classes,
            "Positive class": [table.positive],
            "Splits": [f"from {table.split}" if table.split else "stratified"],
            "Test rows": [table.test_file],
            "Groups": [table.group],
            "Not used": [f"{name} ({reason})" for name, reason in unused],
            "Rows": ["\n  ".join(describe(summarise(self.dataset)))],
        }
        lines = [f"{role}: {_listed(names)}" for role, names in choices.items() if any(names)]
        return "\n".join([self.first_rows.to_string(max_cols=12, max_colwidth=32), "", *lines])


def propose(
    path: Path,
    format: Format | None = None,
    sheet: str | None = None,
    ignore: Sequence[str] = (),
    **given: Any,
) -> Proposal:
    """`given` are keys of the table's block. The others are settled, or else asked for."""
    wanted = [name for key in ("text", "numeric", "categorical") for name in given.get(key) or ()]
    wanted += filter(None, map(given.get, ("label", "split", "group")))
    table = open_table(path, format or Format(), wanted, sheet, legacy_encoding=None)
    cells = table.read()
    return Proposal(*settle_columns(table, cells, ignore, **given), cells.head(3))


def _listed(names: Sequence[Any]) -> str:
    more = len(names) - COLUMNS_SHOWN
    return ", ".join(names[:COLUMNS_SHOWN]) + f" and {more:,} more" * (more > 0)
