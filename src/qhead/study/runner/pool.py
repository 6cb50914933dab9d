"""One machine's warm interpreters.

Each script gets its own. Torch's thread count, for one, outlives the stage that set it and would
change the next one's results.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Pipe, wait
from pathlib import Path
from threading import Condition
from typing import Any, NamedTuple

INTERPRETER = Path(__file__).with_name("interpreter.py")
GRACE_SECONDS = 2
POLL_SECONDS = 0.1


class Job(NamedTuple):
    """A stage's work: a script for a warm interpreter, or else commands for a shell."""

    folder: str
    environment: dict[str, str]
    script: list[str]  # sys.argv
    commands: list[list[str]]
    sources: int  # differs once the study's code or parameters have been edited


class Outcome(NamedTuple):
    status: int | None  # None if the process or its worker was killed
    stdout: str = ""
    stderr: str = ""


class Pool:
    """`run` blocks, and is called from a thread for each running stage."""

    def __init__(self, size: int, environment: Mapping[str, str]) -> None:
        self.size, self.environment = size, environment
        self.idle: list[Interpreter] = []
        self.busy = 0
        self.closed = False
        self.turn = Condition()

    def capacity(self) -> int:
        return self.size

    def run(self, job: Job, abandoned: Callable[[], bool] = lambda: False) -> Outcome:
        with self.turn:
            if self.closed:
                return Outcome(None)
            interpreter = self._take((job.folder, job.script[:1], job.sources))
            self.busy += 1
        try:
            outcome = interpreter.run(job, lambda: self.closed or abandoned())
            if outcome.status != 0:
                interpreter.kill()
            return outcome
        finally:
            with self.turn:
                self.idle.append(interpreter)
                self.busy -= 1
                self.turn.notify_all()

    def close(self) -> None:
        with self.turn:
            self.closed = True
            self.turn.wait_for(lambda: not self.busy)
            while self.idle:
                self.idle.pop().kill()

    def _take(self, purpose: object) -> "Interpreter":
        for interpreter in self.idle:
            if interpreter.purpose == purpose and interpreter.process.poll() is None:
                self.idle.remove(interpreter)
                return interpreter
        if self.idle:
            self.idle.pop(0).kill()
        return Interpreter(purpose, self.environment)


class Interpreter:
    """A handle on a running interpreter.py. Pipes carry its words, even when the disk is full."""

    def __init__(self, purpose: object, environment: Mapping[str, str]) -> None:
        self.purpose = purpose
        self.connection, far_end = Pipe()
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-P", INTERPRETER, str(far_end.fileno())],
                env={**environment, "TQDM_DISABLE": "1"},
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C reaches the coordinator alone
            )
        self.pipes: list[Any] = [self.process.stdout, self.process.stderr]
        for pipe in self.pipes:
            os.set_blocking(pipe.fileno(), False)

    def run(self, job: Job, abandoned: Callable[[], bool]) -> Outcome:
        said = {pipe: bytearray() for pipe in self.pipes}
        status: int | None = None
        with suppress(OSError):
            self.connection.send(job._asdict())
        while status is None:
            wait([self.connection, *self.pipes], POLL_SECONDS)
            if abandoned():
                self._signal(signal.SIGINT)  # a moment to remove its temporary files
                with suppress(subprocess.TimeoutExpired):
                    self.process.wait(GRACE_SECONDS)
                return Outcome(None)
            try:
                status = self.connection.recv() if self.connection.poll() else self.process.poll()
            except (EOFError, OSError):
                status = self.process.wait()
            for pipe, text in said.items():
                text += pipe.read() or b""
        killed = status == self.process.returncode and status < 0
        texts = (text.decode(errors="replace") for text in said.values())
        return Outcome(None if killed else status, *texts)

    def kill(self) -> None:
        if not self.connection.closed:
            self._signal(signal.SIGKILL)
            self.process.wait()
            for end in (self.connection, *self.pipes):
                end.close()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses to signal a zombie
            os.killpg(self.process.pid, number)
