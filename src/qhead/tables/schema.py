"""What a data set's columns mean. A saved model carries this, to read new rows the same way."""

from typing import Literal

from qhead.base.settings import Settings
from qhead.tables.settings import Format, Kind


class Schema(Settings):
    kind: Kind
    columns: tuple[str, ...]  # the inputs, named as in the source file
    label: str
    classes: tuple[str, ...]  # a label is an index into these; of two, the second is positive
    categorical: tuple[str, ...] = ()  # among `columns`
    cased: tuple[str, ...] = ()  # categories, or the label, in which `a` and `A` differ
    missing: Literal["fill", "drop"] = "drop"
    format: Format = Format()  # of the source file
    file_columns: tuple[str, ...] = ()  # all of its columns, in their order
