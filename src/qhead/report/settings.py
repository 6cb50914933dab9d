"""The `study` block of params.yaml."""

from typing import Literal

from pydantic import ConfigDict

from qhead.base.settings import Settings


class StudySettings(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: str = "Does the circuit help?"
    paper: Literal["paraphrase", "classification"] | None = None  # whose claims are put to the test
    sample: bool = False
