"""Timing a study's commands from end to end."""

import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import NamedTuple

import psutil

from qhead.base.yaml import dump_yaml, read_yaml
from qhead.study.runner.coordinator import run_study


class Run(NamedTuple):
    seconds: float
    peak_gib: float  # of the largest process
    stages: dict[str, float]


def measured_run() -> Run:
    """`qhead run` in the current folder."""
    finished = Event()
    with ThreadPoolExecutor(1) as watcher:
        peak = watcher.submit(_peak_bytes, finished)
        start = time.perf_counter()
        try:
            result = run_study([], jobs=None, scheduler=None)
        finally:
            finished.set()
        seconds = time.perf_counter() - start
    if result.failures or result.stop_signal:
        raise SystemExit(f"The study did not finish: {result.failures}")
    return Run(seconds, peak.result() / 2**30, result.ran)


def command_seconds(command: str, folder: Path, quiet: bool = False) -> float:
    start = time.perf_counter()
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=quiet)
    return time.perf_counter() - start


@contextmanager
def edit_params(folder: Path) -> Iterator[dict]:
    path = folder / "params.yaml"
    params = read_yaml(path)
    yield params
    path.write_text(dump_yaml(params))


def _peak_bytes(finished: Event) -> int:
    peak = 0
    while not finished.wait(0.5):
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
    return peak
