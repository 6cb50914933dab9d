"""The `stats` block of params.yaml."""

from typing import Annotated

from pydantic import Field

from qhead.base.settings import DataName, Name, Settings, one_of

# Those whose uncertainty over test rows can be estimated.
PRIMARY_METRICS = ("accuracy", "balanced_accuracy", "f1", "macro_f1", "weighted_f1", "auroc")


class StatsSettings(Settings):
    # Scores closer than this count as equivalent. A fraction: 0.01 is one point.
    margin: float = Field(default=0.01, gt=0, lt=1)
    alpha: float = Field(default=0.05, gt=0, lt=0.5)
    # By default accuracy, or balanced accuracy on a data set with a rare class.
    metric: Annotated[str, one_of(PRIMARY_METRICS)] | None = None
    # What the headline is about. No default follows the order of keys, which DVC does not see.
    dataset: DataName | None = None
    model: Name | None = None
    twin: Name | None = None
