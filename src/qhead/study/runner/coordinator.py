"""Walk the graph: judge each stage once its upstream is done, and keep the workers busy."""

import os
import signal
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from dvc.exceptions import DvcException
from dvc.stage import Stage

from qhead.base.errors import QheadError
from qhead.base.progress import REPORT_VARIABLE
from qhead.study.runner.display import Display, brief, without_bars
from qhead.study.runner.pipeline import Pipeline, explain, group, open_pipeline
from qhead.study.runner.pool import Outcome, Pool

if TYPE_CHECKING:
    from qhead.study.runner.cluster import Cluster

ATTEMPTS = 3
CHECKPOINT_SECONDS = 10  # a stage that took this long is worth a write of dvc.lock
REFRESH_SECONDS = 0.25


@dataclass
class Result:
    ran: dict[str, float] = field(default_factory=dict)  # the seconds that each stage took
    restored: int = 0
    current: int = 0
    failures: dict[str, str] = field(default_factory=dict)  # the message of each failed stage
    stop_signal: int = 0


class Coordinator:
    def __init__(
        self, pipeline: Pipeline, result: Result, jobs: int | None, scheduler: str | None
    ) -> None:
        self.pipeline, self.result, self.jobs, self.scheduler = pipeline, result, jobs, scheduler
        self.graph = TopologicalSorter(pipeline.upstream)
        self.graph.prepare()
        self.stale: deque[Stage] = deque()  # these may yet be in the run cache
        self.to_run: deque[Stage] = deque()
        self.running: dict[Future[Outcome], Stage] = {}
        self.attempts: Counter[Stage] = Counter()
        self.resources = ExitStack()
        groups = {stage.addressing: group(stage.addressing) for stage in pipeline.stages}
        self.display = self.resources.enter_context(closing(Display(groups)))
        self.threads = self.resources.enter_context(ThreadPoolExecutor(len(groups) + 1))

    @cached_property
    def scratch(self) -> str:
        """A folder for this run, which a cluster's workers see too."""
        folder = TemporaryDirectory(prefix="qhead-run-", dir=self.pipeline.repo.tmp_dir)
        return self.resources.enter_context(folder)

    @cached_property
    def pool(self) -> "Pool | Cluster":
        """Made only once a command has to run, since its imports are slow."""
        scratch = self.scratch  # made first, so that it outlasts the stages
        if self.scheduler:
            from qhead.study.runner.cluster import Cluster

            cluster = Cluster(self.scheduler, scratch, self.display.warn)
            return self.resources.enter_context(closing(cluster))
        from joblib import cpu_count

        return self.resources.enter_context(closing(Pool(self.jobs or cpu_count(), os.environ)))

    def seats(self) -> int:
        capacity = self.pool.capacity()
        return min(capacity, self.jobs or capacity)

    def run(self) -> None:
        """After a failure the running stages may finish. After a signal they may not."""
        with self.resources:
            try:
                while self.graph.is_active() and not self.result.stop_signal:
                    if self.result.failures and not self.running:
                        break
                    if self.result.failures or not self.advance():
                        self.display.refresh(self.seats())
                        # A future that never ends makes it wait even with nothing running.
                        wait([*self.running, Future()], REFRESH_SECONDS, FIRST_COMPLETED)
                        self.collect()
            finally:
                self.collect()

    def advance(self) -> bool:
        """Take the next step that needs no waiting. False if there is none."""
        if ready := self.graph.get_ready():
            for stage in sorted(ready, key=self.pipeline.stages.index):
                with self.blaming(stage):
                    self.judge(stage)
        elif (self.running or self.to_run) and len(self.running) >= self.seats():
            return False  # a stage keeps its old outputs until there is a seat for it
        elif self.to_run:
            self.start(self.to_run.popleft())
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

    def start(self, stage: Stage) -> None:
        with self.blaming(stage):
            self.attempts[stage] += 1
            report_file = Path(self.scratch, str(self.attempts.total()))
            # The stages already share the cores, so none is to start joblib's workers.
            variables = {REPORT_VARIABLE: str(report_file), "LOKY_MAX_CPU_COUNT": "1"}
            job = self.pipeline.prepare(stage, variables)
            self.running[self.threads.submit(self.pool.run, job)] = stage
            self.display.start(stage.addressing, report_file)

    def collect(self) -> None:
        for future in [future for future in self.running if future.done()]:
            stage = self.running.pop(future)
            seconds = self.display.stop(stage.addressing)
            with self.blaming(stage):
                self.display.relay(future.result())
                self.settle(stage, future.result(), seconds)

    def settle(self, stage: Stage, outcome: Outcome, seconds: float) -> None:
        name, said = stage.addressing, without_bars(outcome.stderr)
        if outcome.status == 0:
            self.pipeline.record(stage)
            self.result.ran[name] = seconds
            self.graph.done(stage)
            self.display.finish(name, seconds)
            if seconds > CHECKPOINT_SECONDS:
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
        if self.running:
            self.display.warn(f"{stage.addressing} failed. Running stages may finish, or Ctrl-C.")


def run_study(targets: list[str], jobs: int | None, scheduler: str | None) -> Result:
    """Bring the current folder's pipeline up to date, or only `targets` and what they need."""
    result = Result()
    with ExitStack() as outermost, open_pipeline(targets) as pipeline:
        outermost.enter_context(deferring_signals(result))  # until dvc.lock is written
        Coordinator(pipeline, result, jobs, scheduler).run()
        if not (result.failures or result.stop_signal) and (edited := pipeline.late_edits()):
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
