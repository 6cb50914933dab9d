"""A worker thread's warm interpreter.

Stages run in a child interpreter and not in the worker itself. There they own the main thread,
the working directory and the output streams, can be stopped at once, and cannot starve the
worker's heartbeat of the GIL.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from tempfile import TemporaryFile
from time import monotonic
from typing import IO

from qhead.study.runner.job import Job, Outcome

INTERPRETER = Path(__file__).with_name("interpreter.py")
GRACE_SECONDS = 2


class Interpreter:
    """The worker's handle on a running interpreter.py."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.stdout, self.stderr = (TemporaryFile(buffering=0) for _ in range(2))  # noqa: SIM115
        self.busy = False
        self.deadline = 0.0
        self.connection, far_end = Pipe()
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-P", INTERPRETER, str(far_end.fileno())],
                env={**environment, "TQDM_DISABLE": "1"},
                stdin=subprocess.DEVNULL,
                stdout=self.stdout,
                stderr=self.stderr,
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C reaches the coordinator alone
            )

    def run(self, job: Job, abandoned: Callable[[], bool]) -> Outcome:
        self.busy = True
        with suppress(EOFError, OSError):
            self.connection.send(job._asdict())
            while not self.connection.poll(0.5):
                if abandoned() or self.process.poll() is not None:
                    self.kill()
                    raise EOFError
            status = self.connection.recv()
            self.busy = False
            return Outcome(status, drain(self.stdout), drain(self.stderr))
        status = self.process.wait()
        return Outcome(status if status >= 0 else None, drain(self.stdout), drain(self.stderr))

    def interrupt(self) -> None:
        """Give a running stage a moment to remove its temporary files."""
        if self.busy and not self.deadline:
            self.deadline = monotonic() + GRACE_SECONDS
            self.signal_group(signal.SIGINT)

    def kill(self) -> None:
        self.interrupt()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(max(0, self.deadline - monotonic()))
        self.signal_group(signal.SIGKILL)
        self.process.wait()

    def signal_group(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses to signal a zombie
            os.killpg(self.process.pid, number)


def drain(file: IO[bytes]) -> str:
    file.seek(0)
    written = file.read()
    file.seek(0)
    file.truncate()
    return written.decode(errors="replace")


class Seat:
    """One thread's share of a worker: a place for one stage at a time.

    Each script gets a new interpreter. Torch's thread count, for one, outlives the stage that
    set it and would change the next one's results.
    """

    def __init__(self, environment: dict[str, str]) -> None:
        self.environment = environment
        self.interpreter: Interpreter | None = None
        self.warm_for: object = None

    def run(self, job: Job, abandoned: Callable[[], bool]) -> Outcome:
        purpose = (job.folder, job.script[:1], job.sources)
        if purpose != self.warm_for:
            self.clear()
        self.warm_for = purpose
        self.interpreter = interpreter = self.interpreter or Interpreter(self.environment)
        outcome = interpreter.run(job, abandoned)
        if outcome.status != 0 or interpreter.process.poll() is not None:
            self.clear()
        return outcome

    def clear(self) -> None:
        interpreter, self.interpreter = self.interpreter, None
        if interpreter:
            interpreter.kill()
