"""The `train` block of params.yaml."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, Tag

from qhead.base.settings import DataName, Settings

BatchSize = Annotated[int, Field(ge=2)]  # BatchNorm needs two rows
# In an epoch. With fewer, patience runs out on a small table before learning has begun.
FEWEST_UPDATES = 30


def _form(batch_size: Any) -> str:
    return "[each]" if isinstance(batch_size, dict) else "[all]"


class TrainSettings(Settings):
    learning_rate: PositiveFloat = 0.001
    epochs: PositiveInt = 50
    patience: PositiveInt = 10
    # Patience starts again only when the validation loss has fallen by more than this.
    min_improvement: NonNegativeFloat = 0.0
    stop_on: Literal["validation", "training"] = "validation"  # whose loss that is
    batch_size: Annotated[
        Annotated[BatchSize, Tag("[all]")] | Annotated[dict[DataName, BatchSize], Tag("[each]")],
        Discriminator(_form),
    ] = 32
    class_weighted: bool = False
    # Gives data sets of any size the same budget. By default an epoch is one pass over the rows.
    updates_per_epoch: PositiveInt | None = None
