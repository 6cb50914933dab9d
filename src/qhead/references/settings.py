"""The `finetune` and `references` blocks of params.yaml."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from qhead.base.settings import DataName, Name, Settings


class FinetuneSettings(Settings):
    seed: int = Field(0, ge=0, lt=2**32)
    epochs: PositiveInt = 2
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 5e-5
    warmup: float = Field(0.1, ge=0, le=1)  # a share of all steps
    weight_decay: float = Field(0.01, ge=0)
    max_tokens: int = Field(128, ge=8, le=512)


class Reference(Settings):
    """A pretrained model. Its revision is a whole commit hash, since a branch can move."""

    name: str = Field(min_length=1)
    revision: str = Field(pattern=r"^[0-9a-f]{40}$")
    datasets: tuple[DataName, ...] = Field(min_length=1)
    quantise: bool = False  # also score it at 4 bits


References = Annotated[dict[Name, Reference], Field(min_length=1)]


def variants(model: str, reference: Reference) -> dict[str, bool]:
    """The names that a reference's results take, and whether each is quantised."""
    return {model: False, f"{model}_4bit": True} if reference.quantise else {model: False}
