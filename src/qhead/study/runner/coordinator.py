"""Walk the graph: judge each stage once its upstream is done, and keep the workers busy."""

import signal
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING

from dvc.exceptions import DvcException
from dvc.stage import Stage

from qhead.base.errors import QheadError
from qhead.study.runner.display import Display, brief, without_bars
from qhead.study.runner.graph import group
from qhead.study.runner.job import Outcome
from qhead.study.runner.pipeline import Pipeline, explain, in_run_cache, open_pipeline

if TYPE_CHECKING:
    from qhead.study.runner.pool import Pool

ATTEMPTS = 3
# Work that the run cache cannot hold is worth a write of dvc.lock from this long.
CHECKPOINT_SECONDS = 10


@dataclass
class Result:
    ran: dict[str, float] = field(default_factory=dict)  # the seconds that each stage took
    restored: int = 0
    current: int = 0
    failures: dict[str, str] = field(default_factory=dict)  # the message of each failed stage
    stop_signal: int = 0


class Coordinator:
    def __init__(
        self,
        pipeline: Pipeline,
        display: Display,
        hire: Callable[[], "Pool"],
        result: Result,
    ) -> None:
        self.pipeline, self.display, self.hire, self.result = pipeline, display, hire, result
        self.by_name = {stage.addressing: stage for stage in pipeline.stages}
        self.rank = {stage: place for place, stage in enumerate(pipeline.stages)}
        self.graph = TopologicalSorter(pipeline.upstream)
        self.graph.prepare()
        self.stale: deque[Stage] = deque()  # these may yet be in the run cache
        self.to_run: deque[Stage] = deque()
        self.attempts: Counter[Stage] = Counter()
        self.pool: Pool | None = None

    @property
    def stopping(self) -> bool:
        return bool(self.result.failures or self.result.stop_signal)

    def run(self) -> None:
        """After a failure the running stages may finish. After a signal they may not."""
        while self.graph.is_active() and not self.result.stop_signal:
            if not self.stopping and self.advance():
                continue
            if not self.pool or (self.stopping and not self.pool.running):
                break
            self.display.refresh(self.pool.size)
            try:
                self.pool.wait()
            finally:
                self.collect(self.pool)
        if self.pool:
            self.collect(self.pool)

    def advance(self) -> bool:
        """Take the next step that needs no waiting. False if there is none."""
        if ready := self.graph.get_ready():
            for stage in sorted(ready, key=self.rank.__getitem__):
                with self.blaming(stage):
                    self.judge(stage)
        elif self.pool and not self.pool.has_room:
            return False  # a stage keeps its old outputs until there is a seat for it
        elif self.to_run:
            self.pool = self.pool or self.hire()
            if self.pool.has_room:
                self.start(self.to_run.popleft(), self.pool)
        elif self.stale:
            self.restore(self.stale.popleft())
        else:
            return False
        return True

    def judge(self, stage: Stage) -> None:
        if self.pipeline.is_stale(stage):
            self.stale.append(stage)
        else:
            self.result.current += 1
            self.skip(stage)

    def restore(self, stage: Stage) -> None:
        with self.blaming(stage):
            if self.pipeline.restore(stage):
                self.result.restored += 1
                self.skip(stage)
            else:
                self.to_run.append(stage)

    def skip(self, stage: Stage) -> None:
        self.graph.done(stage)
        self.display.skip(stage.addressing)

    def start(self, stage: Stage, pool: "Pool") -> None:
        with self.blaming(stage):
            pool.start(stage.addressing, self.pipeline.prepare(stage))
            self.attempts[stage] += 1
            self.display.start(stage.addressing)

    def collect(self, pool: "Pool") -> None:
        for name, outcome in pool.ended():
            self.display.relay(outcome)
            with self.blaming(self.by_name[name]):
                self.settle(self.by_name[name], outcome, self.display.stop(name))

    def settle(self, stage: Stage, outcome: Outcome, seconds: float) -> None:
        name, said = stage.addressing, without_bars(outcome.stderr)
        if outcome.status == 0:
            self.pipeline.record(stage)
            self.result.ran[name] = seconds
            self.graph.done(stage)
            self.display.finish(name, seconds)
            if seconds > CHECKPOINT_SECONDS and not in_run_cache(stage):
                self.pipeline.write_lock()
        elif outcome.status is not None:
            self.fail(stage, said or f"Error: its command ended with status {outcome.status}.")
        elif self.attempts[stage] < ATTEMPTS:
            self.display.warn(f"The worker running {name} was killed.")
            self.to_run.append(stage)
        else:
            remedy = "If memory ran out, lower --jobs."
            self.fail(stage, f"{said}\nError: it was killed {ATTEMPTS} times. {remedy}".lstrip())

    @contextmanager
    def blaming(self, stage: Stage) -> Iterator[None]:
        try:
            yield
        except (DvcException, QheadError, OSError) as error:
            self.fail(stage, f"Error: {explain(error)}")

    def fail(self, stage: Stage, message: str) -> None:
        self.result.failures[stage.addressing] = message
        if self.pool and self.pool.running:
            self.display.warn(f"{stage.addressing} failed. Running stages may finish, or Ctrl-C.")


def run_study(targets: list[str], jobs: int | None, scheduler: str | None) -> Result:
    """Bring the current folder's pipeline up to date, or only `targets` and what they need."""
    result = Result()
    with ExitStack() as outermost, open_pipeline(targets) as pipeline, ExitStack() as stack:
        outermost.enter_context(deferring_signals(result))  # until dvc.lock is written
        groups = {stage.addressing: group(stage) for stage in pipeline.stages}
        display = stack.enter_context(closing(Display(groups)))

        def hire() -> "Pool":
            from qhead.study.runner.pool import open_pool  # a current study never loads Dask

            pool = open_pool(scheduler, jobs, pipeline.repo.tmp_dir, display.warn)
            return stack.enter_context(pool)

        coordinator = Coordinator(pipeline, display, hire, result)
        coordinator.run()
        if not coordinator.stopping and (edited := pipeline.late_edits()):
            raise QheadError(f"{brief(edited)} changed during the run. Run again.")
    return result


def deferring_signals(result: Result) -> AbstractContextManager[object]:
    """Note a request to stop, so that it cannot cut a stage's record in half."""

    def note(number: int, _frame: object) -> None:
        result.stop_signal = number

    restore = ExitStack()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            restore.callback(signal.signal, number, signal.signal(number, note))
    return restore
