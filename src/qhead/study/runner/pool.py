"""The workers of a Dask cluster, as seats that each run one job at a time.

Every job is pinned to its worker. Left to itself, Dask would move a dead worker's job to one that
nobody had checked, and run it over half-written outputs.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from tempfile import NamedTemporaryFile
from threading import Event
from time import monotonic
from typing import Any, NamedTuple
from uuid import uuid4

from distributed import Client, Future

from qhead.base.errors import QheadError
from qhead.study.runner import worker
from qhead.study.runner.cluster import connect
from qhead.study.runner.job import Job, Outcome

ROLL_CALL_SECONDS = 1
REPLY_SECONDS = 30


class Running(NamedTuple):
    stage: str
    future: Future


class Pool:
    def __init__(
        self, client: Client, jobs: int | None, token: str, warn: Callable[[str], None]
    ) -> None:
        self.client, self.jobs, self.warn = client, jobs, warn
        self.terms = (worker.software(), token, worker.shared_variables())
        self.seats: dict[str, str] = {}  # the address of each one's worker
        self.running: dict[str, Running] = {}  # by seat
        self.refused: dict[str, str] = {}
        self.news = Event()
        self.last_roll_call = 0.0
        self.ever_staffed = False
        self.call_roll()

    @property
    def size(self) -> int:
        return min(len(self.seats), self.jobs or len(self.seats))

    @property
    def has_room(self) -> bool:
        return len(self.running) < self.size

    def start(self, stage: str, job: Job) -> None:
        seat = next(seat for seat in self.seats if seat not in self.running)
        future = self.client.submit(
            worker.perform, seat, job, key=f"{stage}-{uuid4().hex}", workers=[self.seats[seat]]
        )
        future.add_done_callback(lambda _: self.news.set())
        self.running[seat] = Running(stage, future)

    def wait(self) -> None:
        """Sleep until a job ends, or it is time to see who has joined or left."""
        self.news.wait(ROLL_CALL_SECONDS)
        self.news.clear()
        if monotonic() - self.last_roll_call >= ROLL_CALL_SECONDS:
            self.call_roll()

    def ended(self) -> Iterator[tuple[str, Outcome]]:
        for seat, (stage, future) in list(self.running.items()):
            outcome = Outcome(None)
            if future.done():
                try:
                    outcome = future.result(timeout=REPLY_SECONDS)
                except (Exception, CancelledError) as error:
                    # The worker died holding the result, or came back without its seats.
                    self.forget(self.seats.get(seat))
                    outcome = Outcome(None, stderr=repr(error))
            elif seat in self.seats:
                continue
            del self.running[seat]
            future.release()
            yield stage, outcome

    def call_roll(self) -> None:
        try:
            threads = self.ask(self.client.scheduler.ncores)
        except (OSError, AttributeError):  # a client that has given up has no scheduler
            raise QheadError("the Dask scheduler has stopped answering. Run again.") from None
        self.last_roll_call = monotonic()
        for address in set(self.seats.values()) - threads.keys():
            self.forget(address)
        for address in sorted(threads.keys() - self.seats.values() - self.refused.keys()):
            self.admit(address, threads[address])
        self.ever_staffed |= bool(self.seats)
        if self.refused and not self.ever_staffed:
            raise QheadError("every worker was refused.")

    def admit(self, address: str, threads: int) -> None:
        seats = [uuid4().hex for _ in range(threads)]
        try:
            reason = self.run_on([address], worker.admit, seats, *self.terms)[address]
        except OSError:
            return  # it has left, or is too busy to answer until the next roll call
        except Exception as error:
            reason = f"it has different code ({error!r}). Restart it in this environment."
        if reason:
            self.refused[address] = reason
            self.warn(f"Refused the worker at {address}: {reason}")
        else:
            self.seats.update(dict.fromkeys(seats, address))

    def forget(self, address: str | None) -> None:
        self.seats = {seat: home for seat, home in self.seats.items() if home != address}

    def close(self) -> None:
        """Stop the interpreters, and leave the cluster as it was found."""
        if self.seats and self.client.status == "running":
            with suppress(OSError):
                self.run_on(sorted(set(self.seats.values())), worker.dismiss, list(self.seats))

    def run_on(self, addresses: list[str], function: Callable[..., Any], *args: Any) -> Any:
        return self.ask(self.client.run, function, *args, workers=addresses)

    def ask(self, request: Callable[..., Any], *args: Any, **options: Any) -> Any:
        """Make a request that raises TimeoutError rather than wait for ever on a dead machine."""

        async def send() -> Any:
            return await request(*args, **options)

        return self.client.sync(send, callback_timeout=REPLY_SECONDS)


@contextmanager
def open_pool(
    scheduler: str | None, jobs: int | None, shared_folder: str, warn: Callable[[str], None]
) -> Iterator[Pool]:
    with ExitStack() as stack:
        token = stack.enter_context(NamedTemporaryFile(dir=shared_folder, prefix="qhead-run-"))
        pool = Pool(stack.enter_context(connect(scheduler, jobs)), jobs, token.name, warn)
        stack.callback(pool.close)
        yield pool
