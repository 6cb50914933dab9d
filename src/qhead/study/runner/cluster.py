"""A client of the user's Dask cluster, or of one made for this run."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster
from distributed.comm import get_address_host_port

from qhead.base.errors import QheadError

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10

# The local worker only waits on its interpreters, so watching it would waste the stages' CPU.
QUIET = {
    "distributed.admin.system-monitor.interval": "1h",
    "distributed.admin.tick.cycle": "1h",
    "distributed.admin.tick.interval": "1h",
    "distributed.admin.tick.limit": "1000h",
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.http.routes": [],
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


@contextmanager
def connect(scheduler: str | None, jobs: int | None) -> Iterator[Client]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with existing(scheduler) if scheduler else local(jobs or CPU_COUNT) as client:
        yield client


def existing(scheduler: str) -> Client:
    try:
        get_address_host_port(scheduler)  # a Client given a malformed address hangs at exit
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, NotImplementedError) as error:
        raise QheadError(
            f"no Dask scheduler answers at {scheduler} ({error}). "
            "Give the address that it printed, such as tcp://HOST:8786."
        ) from None


@contextmanager
def local(jobs: int) -> Iterator[Client]:
    with (
        TemporaryDirectory(prefix="qhead-") as scratch,
        dask.config.set({**QUIET, "temporary-directory": scratch}),
        LocalCluster(
            host=LOOPBACK,
            protocol="tls",
            security=True,  # a key for this run alone: the machine's other users reach loopback too
            processes=False,
            n_workers=1,
            threads_per_worker=jobs,
            memory_limit=0,
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
