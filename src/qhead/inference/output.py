"""Predictions as CSV, written as they come."""

import csv
import sys
from collections.abc import Iterable
from typing import TextIO

import pandas as pd

from qhead.base.files import csv_cell
from qhead.base.progress import progress
from qhead.tables.dropping import list_lines


def write_predictions(chunks: Iterable[pd.DataFrame], columns: list[str], file: TextIO) -> None:
    """`chunks` are indexed by the lines of their source. Rows left empty are listed on stderr."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(csv_cell, columns))
    empty: list[int] = []
    with progress(None, "Predicting", unit=" rows") as bar:
        for chunk in chunks:
            writer.writerows(map(csv_cell, row) for row in chunk.itertuples(index=False))
            empty += chunk.index[chunk["prediction"].isna()].tolist()
            bar.update(len(chunk))
    if empty:
        print(
            f"{len(empty):,} row(s) have a blank or unreadable input, and so an empty prediction: "
            f"{list_lines(empty, len(empty))}.",
            file=sys.stderr,
        )
