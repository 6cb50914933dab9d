"""The `encoder` block of params.yaml."""

from typing import Literal

from pydantic import Field

from qhead.base.settings import Settings


class EncoderSettings(Settings):
    # A model on the Hugging Face Hub, or a folder.
    name: str = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    revision: str | None = None
    max_tokens: int | None = Field(None, ge=4)  # None is the model's own limit
    pooling: Literal["model", "first_token"] = "model"
    prompt: str | None = None  # put before each text; None is the model's own default
    dimensions: Literal["model", "all"] = "model"  # "all" sets a saved truncate_dim aside

    def as_in_format_1(self) -> "EncoderSettings":
        """The settings that give the vectors on which a saved model of format 1 was trained."""
        prompt = "" if self.pooling == "first_token" else None
        return self.model_copy(update={"prompt": prompt, "dimensions": "all"})
