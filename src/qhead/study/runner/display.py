"""One progress bar, and what the stages have to say above it."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean, median
from time import monotonic
from typing import TextIO

from qhead.base.progress import Report, progress, read_report
from qhead.study.runner.pool import Outcome

LAYOUT = "{n_fmt}/{total_fmt} stages |{bar:20}| {elapsed}{desc}"


class Display:
    def __init__(self, groups: dict[str, str]) -> None:
        """`groups` gives each stage's kind. Stages of a kind are expected to take equally long."""
        self.remaining = dict(groups)
        self.started: dict[str, float] = {}
        self.report_files: dict[str, Path] = {}
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.warnings: set[str] = set()
        self.bar = progress(
            None,
            "",
            total=len(groups),
            bar_format=LAYOUT,
            miniters=0,
            mininterval=0.5 if sys.stderr.isatty() else 10,
            dynamic_ncols=True,
        )

    def skip(self, stage: str) -> None:
        del self.remaining[stage]
        self.bar.total -= 1

    def start(self, stage: str, report_file: Path) -> None:
        self.started[stage], self.report_files[stage] = monotonic(), report_file

    def stop(self, stage: str) -> float:
        return monotonic() - self.started.pop(stage)

    def finish(self, stage: str, seconds: float) -> None:
        self.seconds[self.remaining.pop(stage)].append(seconds)
        self.bar.update()

    def seconds_left(self, seats: int, reports: dict[str, Report]) -> float | None:
        """Stages not yet known to be up to date count as stale."""
        if not seats or not (self.seconds or reports):
            return None
        usual = median([seconds for times in self.seconds.values() for seconds in times] or [0])
        expected = {kind: mean(times) for kind, times in self.seconds.items()}
        now = monotonic()
        left = {
            stage: max(0, expected.get(kind, usual) - (now - self.started.get(stage, now)))
            for stage, kind in self.remaining.items()
        }
        # A stage may have more to do after its present bar, but cannot end before it.
        left |= {stage: max(left[stage], it.seconds_left) for stage, it in reports.items()}
        return max([sum(left.values()) / seats, *left.values()])

    def refresh(self, seats: int) -> None:
        reports = {
            stage: it for stage in self.started if (it := read_report(self.report_files[stage]))
        }
        left = self.seconds_left(seats, reports)
        estimate = "?" if left is None else self.bar.format_interval(left)
        running = (f"{it} ({reports[it].text})" if it in reports else it for it in self.started)
        activity = brief(running) if seats else "waiting for workers"
        self.bar.set_description_str(f", {estimate} left: {activity}", refresh=False)
        self.bar.update(0)

    def relay(self, outcome: Outcome) -> None:
        """Show what a stage printed. A warning that every run of a script gives is shown once."""
        if outcome.stdout:
            self.say(outcome.stdout.removesuffix("\n"), sys.stdout)
        if outcome.status == 0:
            self.warn(without_bars(outcome.stderr))

    def warn(self, message: str) -> None:
        if message and message not in self.warnings:
            self.warnings.add(message)
            self.say(message, sys.stderr)

    def say(self, text: str, stream: TextIO) -> None:
        """tqdm's `write` would draw a bar that is not yet due, and then never clear it."""
        if not self.bar.disable and self.bar.last_print_t > self.bar.start_t:
            self.bar.clear()
        print(text, file=stream, flush=True)

    def close(self) -> None:
        self.bar.close()


def brief(names: Iterable[str], shown: int = 2) -> str:
    names = list(names)
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def without_bars(text: str) -> str:
    """What a terminal would be left showing."""
    return "\n".join(line.rpartition("\r")[2] for line in text.split("\n")).strip()
