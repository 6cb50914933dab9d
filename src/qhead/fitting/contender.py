"""A model as it enters a study: on each data set, the designs that it may choose among."""

import json
from itertools import chain
from pathlib import Path
from typing import Self

from pydantic import Field, TypeAdapter

from qhead.base.files import read_json, write_text
from qhead.base.settings import Name, Settings
from qhead.circuits.description import Circuit
from qhead.models.design import Design

Circuits = list[Circuit | None]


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

    def save(self, path: Path) -> None:
        """A search's candidates share a few circuits, so each is stored once and then numbered."""
        numbers: dict[Circuit | None, int] = {None: 0}
        every = {"__all__": {"__all__": {"design": {"circuit"}}}}
        stored = self.model_dump(mode="json", exclude={"candidates": every})
        for dataset, own in self.candidates.items():
            for candidate, written in zip(own, stored["candidates"][dataset], strict=True):
                number = numbers.setdefault(candidate.design.circuit, len(numbers))
                written["design"]["circuit"] = number
        circuits = TypeAdapter(Circuits).dump_python(list(numbers), mode="json")
        write_text(path, json.dumps(stored | {"circuits": circuits}))

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = read_json(path)
        circuits = TypeAdapter(Circuits).validate_python(stored.pop("circuits"))
        for candidate in chain(*stored["candidates"].values()):
            candidate["design"]["circuit"] = circuits[candidate["design"]["circuit"]]
        return cls(**stored)
