"""Small tables that other stages leave for the ledger."""

import csv
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from qhead.base.errors import QheadError
from qhead.base.settings import explain

Record = TypeVar("Record", bound=BaseModel)


def read_records(path: Path, kind: type[Record]) -> list[Record]:
    """The rows of an optional table."""
    if not path.is_file():
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        try:
            return [kind.model_validate(row) for row in reader]
        except ValidationError as error:
            raise QheadError(explain(error, f"{path}, line {reader.line_num}")) from None
