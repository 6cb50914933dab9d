"""Where a table starts, below any title, and whether its first row names the columns."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from qhead.tables import names
from qhead.tables.numbers import is_number
from qhead.tables.repeats import folded

MAX_TITLE_ROWS = 20

Cells = list[str]


def find_start(rows: list[Cells], wanted: Sequence[str]) -> tuple[int, bool]:
    """The index of the table's first row among non-blank `rows`, and whether that is a header."""
    top = rows[:MAX_TITLE_ROWS]
    for index, row in enumerate(top):
        if wanted and all(names.match(name, row) for name in wanted):
            return index, True
    filled = [{place for place, cell in enumerate(row) if cell} for row in rows]
    use = Counter(place for places in filled for place in places)
    usual = {place for place, count in use.items() if count > len(rows) / 2}
    # A title has one cell. A header covers the usual columns, but pandas leaves its index unnamed.
    wide = [index for index in range(len(top)) if len(filled[index]) >= min(2, len(usual))]
    covering = [index for index in wide if filled[index] >= usual - {0}]
    familiar = [index for index in wide if sum(map(names.is_familiar, top[index])) >= 2]
    header = next(iter(familiar or covering), None)
    if header is not None and _names_columns(rows[header], rows[header + 1 :]):
        return header, True
    return min(wide, default=0), False


def _names_columns(first: Cells, below: list[Cells]) -> bool:
    """A header's cells are unlike the numbers and the categories beneath them."""
    alike = []
    for top, *column in zip_longest(first, *below, fillvalue=""):
        cells = [folded(cell) for cell in column if cell]
        if not top or not cells:
            continue
        if names.is_familiar(top) and folded(top) not in cells:
            return True
        if sum(map(is_number, cells)) > len(cells) / 2:
            alike.append(is_number(top))
        elif len(set(cells)) <= len(cells) / 2:
            alike.append(folded(top) in cells)
    if alike:
        return sum(alike) <= len(alike) / 2
    stems = [names.stem(cell) for cell in first]
    is_pair = len(stems) == 2 and stems[0] == stems[1] != names.key(first[0])
    return is_pair or all(len(cell.split()) <= 1 and cell.isascii() for cell in first)


def column_names(header: Cells, width: int) -> list[str]:
    """Unnamed columns are called by their place, and so are repeats of a name."""
    columns: dict[str, None] = {}
    for place, cell in enumerate([*header, *[""] * width][:width], start=1):
        name = " ".join(cell.split()) or f"column_{place}"
        while name in columns:
            name = f"{name}_{place}"
        columns[name] = None
    return list(columns)
