"""The functions that run on a Dask worker.

Stages run in a child interpreter and not in the worker itself. There they own the main thread,
the working directory and the output streams, can be stopped at once, and cannot starve the
worker's heartbeat of the GIL.
"""

import hashlib
import os
import platform
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import distributions
from multiprocessing import Pipe
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from distributed import Status, get_worker

from qhead.study.runner.job import Job, Outcome

PACKAGE = Path(__file__).parents[2]
INTERPRETER = Path(__file__).with_name("interpreter.py")
NUMERIC_LIBRARIES = (
    *("numba", "numpy", "pandas", "pennylane", "scikit-learn", "scipy"),
    *("sentence-transformers", "torch", "transformers"),
)
# Dask's nanny sets these. They change speed or results, so stages take the coordinator's.
NANNY_VARIABLES = (
    *("MALLOC_TRIM_THRESHOLD_", "PYTHONHASHSEED"),
    *("MKL_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"),
)


def source_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(PACKAGE.rglob("*.py")):
        digest.update(path.relative_to(PACKAGE).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:12]


IMPORTED_DIGEST = source_digest()


def software() -> dict[str, str]:
    """What must agree between the coordinator and a worker. A CUDA build may stand for a CPU's."""
    found = {name: next(iter(distributions(name=name)), None) for name in NUMERIC_LIBRARIES}
    return {
        "qhead code": source_digest(),
        "imported qhead code": IMPORTED_DIGEST,
        "Python": ".".join(platform.python_version_tuple()[:2]),
        **{name: it.version.partition("+")[0] if it else "absent" for name, it in found.items()},
    }


def shared_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if is_shared(name)}


def is_shared(variable: str) -> bool:
    return variable in NANNY_VARIABLES or variable.startswith("QHEAD_")


class Interpreter:
    """The worker's handle on a running interpreter.py."""

    def __init__(self, variables: dict[str, str]) -> None:
        own = {name: value for name, value in os.environ.items() if not is_shared(name)}
        self.stdout, self.stderr = (TemporaryFile(buffering=0) for _ in range(2))  # noqa: SIM115
        self.connection, far_end = Pipe()
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-P", INTERPRETER, str(far_end.fileno())],
                env={**own, **variables, "TQDM_DISABLE": "1"},
                stdin=subprocess.DEVNULL,
                stdout=self.stdout,
                stderr=self.stderr,
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C reaches the coordinator alone
            )

    def run(self, job: Job, abandoned: Callable[[], bool]) -> Outcome:
        with suppress(EOFError, OSError):
            self.connection.send(job._asdict())
            while not self.connection.poll(0.5):
                if abandoned() or self.process.poll() is not None:
                    self.kill()
                    raise EOFError
            return Outcome(self.connection.recv(), drain(self.stdout), drain(self.stderr))
        status = self.process.wait()
        return Outcome(status if status >= 0 else None, drain(self.stdout), drain(self.stderr))

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses to signal a zombie
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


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

    def __init__(self, variables: dict[str, str]) -> None:
        self.variables = variables
        self.interpreter: Interpreter | None = None
        self.warm_for: object = None

    def run(self, job: Job, abandoned: Callable[[], bool]) -> Outcome:
        purpose = (job.folder, job.script[:1], job.sources)
        if purpose != self.warm_for:
            self.clear()
        self.warm_for = purpose
        self.interpreter = interpreter = self.interpreter or Interpreter(self.variables)
        outcome = interpreter.run(job, abandoned)
        if outcome.status != 0 or interpreter.process.poll() is not None:
            self.clear()
        return outcome

    def clear(self) -> None:
        interpreter, self.interpreter = self.interpreter, None
        if interpreter:
            interpreter.kill()


SEATS: dict[str, Seat] = {}


def admit(
    seats: list[str], expected: dict[str, str], token: str, variables: dict[str, str]
) -> str | None:
    """Open the named seats, or say why this worker cannot serve."""
    for name, version in software().items():
        if version != expected[name]:
            return (
                f"it has different code ({name}: {version} there, {expected[name]} here). "
                "Restart it in this environment."
            )
    if not Path(token).exists():
        return "it does not share the study's folder. Mount that at the same path."
    SEATS.update({seat: Seat(variables) for seat in seats})
    return None


def perform(seat: str, job: Job) -> Outcome:
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def abandoned() -> bool:
        """Dask cancels the task of a coordinator that has died, but cannot stop its thread."""
        closing = worker.status in (Status.closing, Status.closed)
        return closing or task.state == "cancelled" or seat not in SEATS

    outcome = SEATS[seat].run(job, abandoned)
    if abandoned():
        dismiss([seat])
    return outcome


def dismiss(seats: list[str]) -> None:
    for name in seats:
        if seat := SEATS.pop(name, None):
            seat.clear()
