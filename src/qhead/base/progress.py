"""Progress bars for long work."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from io import StringIO
from multiprocessing import parent_process
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

# `qhead run` names a file here. A stage's bar goes to it, to be shown within the run's own.
REPORT_VARIABLE = "QHEAD_PROGRESS"

_own_line: ContextVar[tuple[str, int | None]] = ContextVar("line", default=("", None))


class Report(NamedTuple):
    text: str
    seconds_left: float


def progress(items: Iterable[Any] | None, label: str, **options: Any) -> tqdm:
    """A bar on standard error that appears only once the work has proved slow."""
    subject, line = _own_line.get()
    options = {"desc": label + subject, "delay": 2, "mininterval": 1, "leave": False, **options}
    if REPORT_VARIABLE in os.environ:
        return _Reporting(items, **{"disable": False, "file": StringIO(), **options})
    return tqdm(items, position=line, **options)


@contextmanager
def on_own_line(subject: str, line: int) -> Iterator[None]:
    """Bars name their subject, and stay clear of those of other processes."""
    token = _own_line.set((f" on {subject}", line if parent_process() else None))
    try:
        yield
    finally:
        _own_line.reset(token)


def read_report(path: Path) -> Report | None:
    """None if no bar is open, or if it is just being written."""
    with suppress(OSError, ValueError):
        return Report(*json.loads(path.read_bytes()))
    return None


class _Reporting(tqdm):
    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if self.pos:
            return  # the outermost bar says the most about the time left
        text, seconds_left = f"{self.desc} {self.n:,.0f}", 0.0
        if self.total:
            text = f"{self.desc} {self.n / self.total:.0%}"
            state = self.format_dict
            rate = state["rate"] or (self.n - self.initial) / (state["elapsed"] or 1)
            seconds_left = max(0, self.total - self.n) / rate if rate else 0
        with suppress(OSError):
            closing = msg == ""
            report = "" if closing else json.dumps([text, seconds_left])
            Path(os.environ[REPORT_VARIABLE]).write_text(report)
