"""Finds a paper's folder. The library names no paper: it asks each for the part that it needs."""

from importlib import import_module
from importlib.util import find_spec
from pkgutil import iter_modules
from types import ModuleType

import qhead_papers

PAPERS = tuple(paper.name for paper in iter_modules(qhead_papers.__path__))


def paper_part(paper: str, part: str) -> ModuleType | None:
    """The module `corpora`, `claims` or `sections` of a paper, if it has one."""
    name = f"{qhead_papers.__name__}.{paper}.{part}"
    return import_module(name) if find_spec(name) else None
