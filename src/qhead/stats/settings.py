"""The `stats` block of params.yaml."""

from pydantic import Field

from qhead.base.settings import Settings


class StatsSettings(Settings):
    # Scores closer than this count as equivalent. A fraction: 0.01 is one point.
    margin: float = Field(default=0.01, gt=0, lt=1)
    alpha: float = Field(default=0.05, gt=0, lt=0.5)
