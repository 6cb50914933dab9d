"""The `encoder` and `features` blocks of params.yaml."""

from typing import Literal

from pydantic import Field, PositiveInt

from qhead.base.settings import Settings


class EncoderSettings(Settings):
    # A model on the Hugging Face Hub, or a folder.
    name: str = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    revision: str | None = None
    max_tokens: int | None = Field(None, ge=4)  # None is the model's own limit
    pooling: Literal["model", "first_token"] = "model"


class PcaSettings(Settings):
    components: PositiveInt | None = 40  # None keeps the vectors as they are


class PlusSettings(Settings):
    components: PositiveInt = 48
    # Word-swapped negatives to add, as a share of the training rows.
    swapped: float = Field(0, ge=0, le=1)


class FeatureSettings(Settings):
    pca: PcaSettings = PcaSettings()
    plus: PlusSettings | None = None

    def sets(self, kind: str) -> list[str]:
        """The feature sets that are made for a data set of this kind."""
        if kind != "pair":
            return ["pca"]
        return ["pca", "cosine", *(["plus"] if self.plus else [])]
