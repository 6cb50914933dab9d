"""What a data set's columns mean. A saved model carries this, to read new rows the same way."""

from typing import Literal

from qhead.base.settings import Settings


class Schema(Settings):
    kind: Literal["pair", "text", "numeric"]
    columns: tuple[str, ...]  # the inputs, named as in the source file
    label: str
    classes: tuple[str, ...]  # a label is an index into these; of two, the second is positive
