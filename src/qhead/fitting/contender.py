"""A model as it enters a study: on each data set, the designs that it may choose among."""

from pydantic import Field

from qhead.base.settings import Name, Settings
from qhead.models.design import Design


class Candidate(Settings):
    settings: str  # what sets it apart from the others, such as "learning_rate=0.1"
    design: Design


class Contender(Settings):
    name: Name
    description: str
    candidates: dict[str, tuple[Candidate, ...]]  # by data set
    absent: dict[str, str] = Field(default_factory=dict)  # why not, by data set
    # By data set: the test sets that a later stage scores, or that its features have seen.
    unscored: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    # Hashes of the features and code that it uses, so that DVC retrains it for those alone.
    reads: dict[str, str] = Field(default_factory=dict)
