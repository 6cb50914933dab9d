"""Progress bars for long work."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

# `qhead run` names a file here. A stage's bar goes to it, to be shown within the run's own.
REPORT_VARIABLE = "QHEAD_PROGRESS"


class Report(NamedTuple):
    text: str
    seconds_left: float


def progress(items: Iterable[Any] | None, label: str, **options: Any) -> tqdm:
    """A bar on standard error that appears only once the work has proved slow."""
    options = {"desc": label, "delay": 2, "mininterval": 1, "leave": False, **options}
    if REPORT_VARIABLE in os.environ:
        return _Reporting(items, **{"disable": False, "file": StringIO(), **options})
    return tqdm(items, **options)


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
