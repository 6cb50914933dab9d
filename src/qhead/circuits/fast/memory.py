"""How much memory a simulation takes. Validation calls this, so it imports nothing heavy."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from qhead.base.errors import QheadError
from qhead.circuits.description import Circuit
from qhead.circuits.fast.parts import split

# Training one row holds its final state, a working copy, and the adjoint state.
STATES_A_ROW = 3
# Final states are kept for the backward pass up to this size, and computed again beyond it.
KEPT_BYTES = 2**28
OWN_CGROUPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def state_bytes(qubits: int, itemsize: int) -> int:
    return 2 * itemsize << qubits


def widest_part(circuit: Circuit) -> int:
    return max((part.circuit.qubits for part in split(circuit).parts), default=0)


def require_memory_for(circuit: Circuit, itemsize: int = 4) -> None:
    """Refuse a circuit whose outputs cannot be simulated in this process's memory."""
    require_memory(widest_part(circuit), itemsize)


def require_memory(qubits: int, itemsize: int = 4, available: int | None = None) -> None:
    """Refuse a width whose one row overfills `available` bytes, by default this process's."""
    if available is None:
        available = available_bytes()
    row = STATES_A_ROW * state_bytes(0, itemsize)
    widest = max(1, available // row).bit_length() - 1
    if qubits > widest:
        gib = f"{row * 2.0 ** (qubits - 30):,.1f}" if qubits < 60 else f"{row} x 2^{qubits - 30}"
        raise QheadError(
            f"Simulating {qubits} qubits needs {gib} GiB of memory, and there is "
            f"{available / 2**30:,.1f} GiB. Use at most {widest} qubits."
        )


def available_bytes() -> int:
    """The machine's memory, or what is left under `ulimit` or a container's or a job's cap."""
    process = psutil.Process()
    used = process.memory_info()
    left = [psutil.virtual_memory().total, *(cap - used.rss for cap in _cgroup_caps())]
    if psutil.LINUX:
        for limit, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (cap := process.rlimit(limit)[0]) != psutil.RLIM_INFINITY:
                left.append(cap - taken)
    return max(0, min(left))


def _cgroup_caps() -> Iterator[int]:
    """Those of this process's groups and of every group above them, in versions 2 and 1."""
    files = {"": "memory.max", "memory": "memory.limit_in_bytes"}
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []:
        _, controller, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents) if controller in files else ():
            with suppress(OSError, ValueError):  # no such file, or "max"
                yield int((CGROUPS / controller / folder / files[controller]).read_text())
