"""A circuit's `qubits` as a rule, so that one block serves tables of any width."""

import re
from math import ceil
from typing import Any, NamedTuple

RULE = re.compile(r"features(?:/([1-9][0-9]{0,5}))?(?:\+([0-9]{1,6}))?")


class QubitRule(NamedTuple):
    """`features`, `features/3`, which is rounded up, or `features+1`."""

    divisor: int
    spare: int

    @classmethod
    def read(cls, qubits: Any) -> "QubitRule | None":
        """None for anything that does not try to be a rule."""
        if not (isinstance(qubits, str) and re.search("[a-zA-Z]", qubits)):
            return None
        if not (match := RULE.fullmatch(qubits.replace(" ", ""))):
            raise ValueError(f"give a number, or features, features/3 or features+1, not {qubits}.")
        return cls(int(match[1] or 1), int(match[2] or 0))

    def __call__(self, features: int) -> int:
        return ceil(features / self.divisor) + self.spare
