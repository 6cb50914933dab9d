"""A figure as a paper prints it: a row of paper.csv."""

from typing import NamedTuple


class Figure(NamedTuple):
    dataset: str
    model: str
    metric: str
    value: float
    sd: float | None
    source: str
