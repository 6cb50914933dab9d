"""Typed blocks of params.yaml. Each package declares the block that it reads."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from qhead.base.errors import QheadError, suggest
from qhead.base.yaml import read_yaml

T = TypeVar("T")

# Names become folders and parts of stage commands.
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
# A data set may keep the name that it was published under, such as two_curves-0.1offset.
DataName = Annotated[str, Field(pattern=r"^[a-z]([a-z0-9_.-]*[a-z0-9_])?$")]


class Settings(BaseModel):
    """A block that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, block: Any) -> Any:
        for key in block if isinstance(block, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key}. {suggest(str(key), cls.model_fields)}")
        return block


def one_of(choices: Collection[str]) -> AfterValidator:
    """For a name that must be in a table, suggesting the nearest if it is not."""

    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(f"unknown value {value}. {suggest(value, choices)}")
        return value

    return AfterValidator(check)


def read_settings(path: Path, kind: type[T], key: str | None = None) -> T:
    """The block `key` of a YAML file, or the whole file. An absent block takes its defaults."""
    document = read_yaml(path)
    if not isinstance(document, dict):
        raise QheadError(f"{path} holds no settings. It needs lines of the form `key: value`.")
    try:
        return TypeAdapter(kind).validate_python(document.get(key, {}) if key else document)
    except ValidationError as error:
        raise QheadError(explain(error, str(path), key)) from None


def explain(error: ValidationError, source: str, key: str | None = None) -> str:
    """One line a fault, naming its key as `dvc exp run -S` spells it."""
    lines = []
    for fault in error.errors():
        # Bracketed parts are pydantic's own, or the tags of a union: the user wrote neither.
        parts = (str(part) for part in (key, *fault["loc"]) if part is not None)
        where = ".".join(part for part in parts if not part.startswith("["))
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] not in ("value_error", "missing"):
            message += f" (got {fault['input']!r})"
        lines.append(": ".join(filter(None, (source, where, message))))
    return "\n".join(lines)
