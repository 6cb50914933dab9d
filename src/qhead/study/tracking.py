"""Makes sure that DVC watches every file of the user's that a study reads.

Otherwise an edit to such a file would leave old results looking current.
"""

import ast
from collections.abc import Iterator
from pathlib import Path

import yaml

from qhead.base.errors import QheadError
from qhead.study.params import Params
from qhead.tables.settings import TableSettings


def require_tracked(params: Params, pipeline: Path) -> None:
    stages = yaml.safe_load(pipeline.read_bytes())["stages"]
    study = pipeline.parent
    read = [
        ("download", Path(s.file)) for s in params.data.values() if isinstance(s, TableSettings)
    ]
    if (study / params.encoder.name).is_dir():
        read.append(("embed", Path(params.encoder.name)))
    for rival in params.seeded_models.values():
        module, is_own, _ = rival.circuit.ansatz.partition(":")
        if is_own:
            read += [("plan", file) for file in _local_sources(module, study, set())]

    for stage, path in read:
        if not any(path.is_relative_to(dep) for dep in stages[stage]["deps"]):
            raise QheadError(
                f"The study reads {path.as_posix()}, but DVC would not notice a change to it. "
                f"Add it to the deps of the stage `{stage}` in {pipeline.name}."
            )


def _local_sources(module: str, study: Path, seen: set[Path]) -> Iterator[Path]:
    """A module's file, if it is in the study, and those that it imports from there."""
    stem = Path(*module.split("."))
    for file in (stem.with_name(f"{stem.name}.py"), stem / "__init__.py"):
        if file in seen or not (study / file).is_file():
            continue
        seen.add(file)
        yield file
        for name in _imports(study / file, package=file.parent.parts):
            yield from _local_sources(name, study, seen)


def _imports(file: Path, package: tuple[str, ...]) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            parts = [*base, *filter(None, [node.module])]
            yield from filter(None, [".".join(parts)])
            yield from (".".join([*parts, alias.name]) for alias in node.names)
