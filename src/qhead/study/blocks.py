"""A block of settings in which any value may be a list to search."""

from collections.abc import Collection, Iterable, Mapping
from itertools import product
from math import prod
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from qhead.base.errors import QheadError
from qhead.base.settings import explain

Block = dict[str, Any]
T = TypeVar("T", bound=BaseModel)

MOST_CANDIDATES = 2000


def axes(
    block: Mapping[str, Any], kind: type[BaseModel], key: str, lists: Collection[str] = ()
) -> dict[str, list[Any]]:
    """The values to try for each setting. One that is itself a list takes a list of lists."""
    found = {}
    for name, value in block.items():
        field = kind.model_fields.get(name)
        is_search = isinstance(value, list)
        if is_search and (name in lists or (field and _takes_list(field.annotation))):
            is_search = bool(value) and all(isinstance(each, list | tuple) for each in value)
        if is_search and not value:
            raise QheadError(f"{key}.{name}: the list to search is empty. Give it a value.")
        found[name] = value if is_search else [value]
    return found


def combinations(values: Mapping[str, list[Any]], key: str) -> Iterable[Block]:
    """In an order that does not follow the order of the keys, which DVC cannot see."""
    if (count := prod(map(len, values.values()))) > MOST_CANDIDATES:
        raise QheadError(
            f"{key}: its lists make {count:,} candidates, and the limit is {MOST_CANDIDATES:,}. "
            "Shorten them."
        )
    names = sorted(values)
    return (dict(zip(names, chosen, strict=True)) for chosen in product(*map(values.get, names)))  # type: ignore[arg-type]


def validated(block: Mapping[str, Any], kind: type[T], key: str) -> T:
    try:
        return kind.model_validate(dict(block))
    except ValidationError as error:
        raise QheadError(explain(error, "", key)) from None


def _takes_list(annotation: Any) -> bool:
    return get_origin(annotation) in (tuple, list) or any(map(_takes_list, get_args(annotation)))
