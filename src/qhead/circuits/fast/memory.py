"""How much memory a simulation takes. Validation calls this, so it imports nothing heavy."""

import psutil

from qhead.base.errors import QheadError
from qhead.circuits.description import Circuit

# Training one row holds its final state, a working copy, and the adjoint state.
STATES_A_ROW = 3
# Final states are kept for the backward pass up to this size, and computed again beyond it.
KEPT_BYTES = 2**28


def state_bytes(qubits: int, itemsize: int) -> int:
    return 2 * itemsize << qubits


def require_memory(qubits: int, itemsize: int = 4, available: int | None = None) -> None:
    """Refuse a width whose one row overfills `available` bytes, by default this machine's."""
    if available is None:
        available = psutil.virtual_memory().total
    row = STATES_A_ROW * state_bytes(0, itemsize)
    widest = (available // row).bit_length() - 1
    if qubits > widest:
        gib = f"{row * 2.0 ** (qubits - 30):,.1f}" if qubits < 60 else f"{row} x 2^{qubits - 30}"
        raise QheadError(
            f"Simulating {qubits} qubits needs {gib} GiB of memory, and there is "
            f"{available / 2**30:,.1f} GiB. Use at most {widest} qubits."
        )


def require_memory_for(circuit: Circuit) -> None:
    """Refuse a circuit whose outputs cannot be simulated in this process's memory."""
    require_memory(circuit.qubits)
