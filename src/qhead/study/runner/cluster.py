"""A pool on each worker of the user's Dask cluster.

Every job is pinned to its worker. Left to itself, Dask would move a dead worker's job to one that
nobody had checked, and run it over half-written outputs.
"""

import logging
import os
import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path
from threading import Lock
from time import monotonic, sleep
from typing import Any

from distributed import Client, Status, get_worker
from distributed.comm import get_address_host_port

from qhead.base.errors import QheadError
from qhead.base.fingerprints import LIBRARY, PAPERS
from qhead.base.sources import source_digest
from qhead.study.runner.pool import POLL_SECONDS, Job, Outcome, Pool

CONNECT_SECONDS = 10
REPLY_SECONDS = 30
ROLL_CALL_SECONDS = 1
DESERTED_SECONDS = 300  # enough for a worker to restart; a batch job past its wall time never does
NUMERIC_LIBRARIES = (
    *("llvmlite", "numpy", "pandas", "pennylane", "scikit-learn", "scipy"),
    *("sentence-transformers", "torch", "transformers"),
)
# Beside our own, those that Dask's nanny sets. They change speed or results.
SHARED_VARIABLES = (
    *("QHEAD_", "MALLOC_TRIM_THRESHOLD_", "PYTHONHASHSEED"),
    *("MKL_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"),
)
IMPORTED_CODE = source_digest(LIBRARY, PAPERS)


class Cluster:
    """Stands in for a `Pool`. `token` is a path in the study that names this run."""

    def __init__(self, scheduler: str, token: str, warn: Callable[[str], None]) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            get_address_host_port(scheduler)  # a Client given a malformed address hangs at exit
            self.client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, NotImplementedError) as error:
            raise QheadError(
                f"no Dask scheduler answers at {scheduler} ({error}). "
                "Give the address that it printed, such as tcp://HOST:8786."
            ) from None
        self.token, self.warn = token, warn
        variables = {k: value for k, value in os.environ.items() if k.startswith(SHARED_VARIABLES)}
        self.terms = (token, software(), variables)
        self.threads: Counter[str] = Counter()  # of each admitted worker, by its address
        self.busy: Counter[str] = Counter()
        self.refused: set[str] = set()
        self.last_roll_call = self.last_staffed = 0.0
        self.turn = Lock()

    def capacity(self) -> int:
        if monotonic() - self.last_roll_call >= ROLL_CALL_SECONDS:
            self._call_roll()
        with self.turn:
            return self.threads.total()

    def run(self, job: Job) -> Outcome:
        with self.turn:
            if not (address := next(iter(self.threads - self.busy), None)):
                return Outcome(None)
            self.busy[address] += 1
        try:
            future = self.client.submit(perform, self.token, job, pure=False, workers=[address])
            while address in self.threads and not future.done():
                sleep(POLL_SECONDS)
            return future.result(timeout=REPLY_SECONDS) if future.done() else Outcome(None)
        except (Exception, CancelledError) as error:
            # The worker died holding the result, or came back without its pool.
            with self.turn:
                del self.threads[address]
            return Outcome(None, stderr=repr(error))
        finally:
            with self.turn:
                self.busy[address] -= 1

    def close(self) -> None:
        """Stop the interpreters, and leave the cluster as it was found."""
        with self.turn:
            workers, self.threads = [*self.threads], Counter()
        if workers and self.client.status == "running":
            with suppress(OSError):
                self._ask(self.client.run, dismiss, self.token, workers=workers)
        self.client.close()

    def _call_roll(self) -> None:
        try:
            present = self._ask(self.client.scheduler.ncores)
        except (OSError, AttributeError):  # a client that has given up has no scheduler
            raise QheadError("the Dask scheduler has stopped answering. Run again.") from None
        fit = {at: count for at, count in present.items() if self._admit(at, count)}
        with self.turn:
            self.threads = Counter(fit)
        self.last_roll_call = now = monotonic()
        if fit:
            self.last_staffed = now
        elif self.refused and not self.last_staffed:
            raise QheadError("every worker was refused.")
        elif self.last_staffed and now - self.last_staffed > DESERTED_SECONDS:
            raise QheadError(
                "every worker has left, as batch jobs do at their wall time. Start more, and run "
                "again: finished stages are kept."
            )

    def _admit(self, address: str, threads: int) -> bool:
        if address in self.threads or address in self.refused:
            return address in self.threads
        try:
            answers = self._ask(self.client.run, admit, threads, *self.terms, workers=[address])
            reason = answers[address]
        except OSError:
            return False  # it has left, or is too busy to answer until the next roll call
        except Exception as error:
            reason = f"it has different code ({error!r}). Restart it in this environment."
        if reason:
            self.refused.add(address)
            self.warn(f"Refused the worker at {address}: {reason}")
        return not reason

    def _ask(self, request: Callable[..., Any], *args: Any, **options: Any) -> Any:
        """Make a request that raises TimeoutError rather than wait for ever on a dead machine."""

        async def send() -> Any:
            return await request(*args, **options)

        return self.client.sync(send, callback_timeout=REPLY_SECONDS)


def software() -> dict[str, str]:
    """What must agree between the coordinator and a worker. A CUDA build may stand for a CPU's."""
    found = {name: next(iter(distributions(name=name)), None) for name in NUMERIC_LIBRARIES}
    return {
        "qhead code": source_digest(LIBRARY, PAPERS)[:12],
        "imported qhead code": IMPORTED_CODE[:12],
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
        **{name: it.version.partition("+")[0] if it else "absent" for name, it in found.items()},
    }


# The rest runs on the workers.
POOLS: dict[str, Pool] = {}


def admit(
    threads: int, token: str, expected: dict[str, str], variables: dict[str, str]
) -> str | None:
    """Open a pool for the run, or say why this worker cannot serve."""
    for name, version in software().items():
        if version != expected[name]:
            return (
                f"it has different code ({name}: {version} there, {expected[name]} here). "
                "Restart it in this environment."
            )
    if not Path(token).exists():
        return "it does not share the study's folder. Mount that at the same path."
    own = {k: value for k, value in os.environ.items() if not k.startswith(SHARED_VARIABLES)}
    dismiss(token)
    POOLS[token] = Pool(threads, own | variables)
    return None


def perform(token: str, job: Job) -> Outcome:
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def abandoned() -> bool:
        """Dask cancels the task of a coordinator that has died, but cannot stop its thread."""
        return worker.status in (Status.closing, Status.closed) or task.state == "cancelled"

    outcome = POOLS[token].run(job, abandoned)
    if abandoned():
        dismiss(token)
    return outcome


def dismiss(token: str) -> None:
    if pool := POOLS.pop(token, None):
        pool.close()
