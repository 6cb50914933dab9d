"""The `study` block of params.yaml."""

from typing import Annotated

from pydantic import ConfigDict

from qhead.base.papers import PAPERS
from qhead.base.settings import Settings, one_of


class StudySettings(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: str = "Does the circuit help?"
    paper: Annotated[str, one_of(PAPERS)] | None = None  # whose claims are put to the test
    sample: bool = False
