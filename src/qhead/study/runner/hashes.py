"""DVC's hashes of dependencies, worked out once for all the stages that share them.

To run a stage, DVC hashes each of its dependencies and parses params.yaml about eight times.
Here it does so again only when a file's size, inode or time has changed.
"""

import os
from collections.abc import Callable, Hashable
from contextlib import suppress
from copy import deepcopy
from typing import Any

from dvc.dependency import Dependency, ParamsDependency


def is_local(dependency: Dependency) -> bool:
    return type(dependency) in (Dependency, ParamsDependency) and dependency.protocol == "local"


class Hashes:
    def __init__(self) -> None:
        self.stamps: dict[str, int] = {}
        self.answers: dict[Hashable, Any] = {}

    def look_again(self) -> None:
        """Between two calls, files are taken not to change."""
        self.stamps.clear()

    def stamp(self, path: str) -> int:
        if path not in self.stamps:
            self.stamps[path] = hash(tuple(file_states(path)))
        return self.stamps[path]

    def share(self, dependency: Dependency) -> None:
        """Route the one method by which DVC reads this dependency through the shared answers."""
        path = dependency.fs_path
        if isinstance(dependency, ParamsDependency):
            read, keys = dependency.read_params, tuple(dependency.params)
            # A value shared by two stages would be written to dvc.lock as a YAML alias.
            dependency.read_params = lambda: deepcopy(self.recall(path, keys, read))
        else:
            build = dependency._build
            dependency._build = lambda *args, **options: self.recall(
                path, dependency.hash_name, lambda: build(*args, **options)
            )

    def recall(self, path: str, question: Hashable, work_out: Callable[[], Any]) -> Any:
        key = (path, question, self.stamp(path))
        if key not in self.answers:
            self.answers[key] = work_out()
        return self.answers[key]


def file_states(path: str) -> list[tuple[str, int, int, int]]:
    files = [path]
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        files += (f"{folder}{os.sep}{name}" for name in names)
    states = []
    for file in files[1:] or files:
        with suppress(FileNotFoundError):
            status = os.stat(file)  # noqa: PTH116  (a Path costs more than the call)
            states.append((file, status.st_ino, status.st_size, status.st_mtime_ns))
    return states
