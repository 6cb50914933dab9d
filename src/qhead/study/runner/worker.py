"""The functions that run on a Dask worker."""

import hashlib
import os
import platform
from importlib.metadata import distributions
from pathlib import Path

from distributed import Status, get_worker

from qhead.study.runner.job import Job, Outcome
from qhead.study.runner.seat import Seat

PACKAGE = Path(__file__).parents[2]
NUMERIC_LIBRARIES = (
    *("llvmlite", "numpy", "pandas", "pennylane", "scikit-learn", "scipy"),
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
    own = {name: value for name, value in os.environ.items() if not is_shared(name)}
    SEATS.update({seat: Seat(own | variables) for seat in seats})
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
    closed = [seat for name in seats if (seat := SEATS.pop(name, None))]
    for seat in closed:
        if interpreter := seat.interpreter:
            interpreter.interrupt()  # all at once, so that their moments of grace overlap
    for seat in closed:
        seat.clear()
