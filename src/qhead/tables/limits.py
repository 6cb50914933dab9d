"""How much a user's table may hold. Prediction streams, so it limits only columns and texts."""

from qhead.base.errors import QheadError

MAX_FILE_BYTES = 2**30
MAX_ROWS = 1_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 100_000_000
MAX_CATEGORIES = 100  # in one column
MAX_CHARACTERS = 100_000
MAX_CLASSES = 1000
MIN_ROWS = 10
MIN_CLASS_ROWS = 3  # one for each split


def check_size(source: object, columns: int, rows: int = 0) -> None:
    sizes = {"columns": (columns, MAX_COLUMNS), "rows": (rows, MAX_ROWS)}
    for unit, (count, limit) in (sizes | {"cells": (columns * rows, MAX_CELLS)}).items():
        if count > limit:
            raise QheadError(f"{source} has over {limit:,} {unit}. Use a sample of them.")
