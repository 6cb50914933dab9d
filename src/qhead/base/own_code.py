"""A user's own Python, named as `module:name`, and the files that some code imports."""

import ast
import re
import runpy
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from traceback import extract_tb
from typing import Any

from qhead.base.errors import QheadError, suggest

IN_A_MODULE = re.compile(r"\w+(\.\w+)*:\w+")


def load_own(name: str) -> Any:
    """From the module's file in the current folder, as that file is now."""
    module, _, attribute = name.partition(":")
    path = Path(*module.split(".")).with_suffix(".py")
    if not path.is_file():
        raise QheadError(f"{name} needs the file {path} in the current folder.")
    sys.path.insert(0, "")  # for its own imports
    try:
        # An import could serve an older copy, from this process or from __pycache__.
        contents = runpy.run_path(str(path))
    except Exception as error:
        raise QheadError(locate(error, str(path))) from error
    finally:
        sys.path.remove("")
    if attribute not in contents:
        names = [key for key in contents if not key.startswith("_")]
        remedy = suggest(attribute, names) if names else "It defines nothing."
        raise QheadError(f"{path} has no {attribute}. {remedy}")
    return contents[attribute]


def locate(error: Exception, file: str) -> str:
    """An error, after the last line of `file` that it passed through."""
    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == file]
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {error.msg}"
    where = f"{file}, line {lines[-1]}" if lines else file
    return f"{where}: {type(error).__name__}: {error}"


def source_files(modules: Iterable[str], root: Path) -> list[Path]:
    """Relative to `root`: those of the modules that lie in it, and all that they import there."""
    pending, found = list(modules), set()
    while pending:
        stem = Path(*pending.pop().split("."))
        for file in (stem.with_name(f"{stem.name}.py"), stem / "__init__.py"):
            if file not in found and (root / file).is_file():
                found.add(file)
                pending += _imports((root / file).read_bytes(), file.parent.parts)
    return sorted(found)


@cache
def _imports(source: bytes, package: tuple[str, ...]) -> list[str]:
    return [name for node in ast.walk(ast.parse(source)) for name in _named(node, package)]


def _named(node: ast.AST, package: tuple[str, ...]) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        base = package[: len(package) - node.level + 1] if node.level else ()
        parts = [*base, *filter(None, [node.module])]
        yield from filter(None, [".".join(parts)])
        yield from (".".join([*parts, alias.name]) for alias in node.names)
