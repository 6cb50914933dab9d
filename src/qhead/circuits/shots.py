"""A circuit's outputs, estimated from a finite number of measured bit strings."""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from qhead.circuits.description import Circuit
from qhead.circuits.readout import readouts


class Sampler:
    """Measures a circuit's final states as a device does, with `shots` in each basis."""

    def __init__(self, circuit: Circuit) -> None:
        self.readouts = readouts(circuit)

    def __call__(self, states: Tensor, shots: int, rng: np.random.Generator) -> NDArray[np.float64]:
        """`(rows, 2**qubits)` to `(rows, outputs)`. Terms in one basis read the same bits."""
        estimates = []
        for readout in self.readouts:
            amplitudes = readout.rotate(states.numpy(force=True))
            chances = amplitudes.real**2 + amplitudes.imag**2
            # A row that is not a number stays so, for training to notice.
            is_broken = ~np.isfinite(chances.sum(axis=1))
            chances[is_broken] = 1
            counts = _count_outcomes(chances, shots, rng)
            pieces = readout.in_pieces(np.flatnonzero(counts.any(axis=0)))
            totals = sum(counts[:, seen].astype(np.float64) @ values for seen, values in pieces)
            estimates.append(np.where(is_broken[:, None], np.nan, totals / shots))
        return np.sum(estimates, axis=0)


def _count_outcomes(
    chances: NDArray[np.floating], shots: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """A multinomial draw for each row."""
    rows, outcomes = chances.shape
    if shots > 4 * outcomes:
        exact = chances.astype(np.float64)
        return rng.multinomial(shots, exact / exact.sum(axis=1, keepdims=True))
    # With few shots for each outcome, sorting is quicker. Outcomes' upper edges become odd numbers
    # and shots even ones, so that once they are sorted together, each gap between edges is a count.
    edges = np.cumsum(chances, axis=1, dtype=np.float64)
    edges *= (2**31 - 1) / edges[:, -1:]
    edges[:, -1] = 2**31 - 1
    keys = np.empty((rows, outcomes + shots), dtype=np.uint32)
    keys[:, :outcomes] = edges
    keys[:, outcomes:] = rng.integers(1, 2**31, (rows, shots), dtype=np.uint32)
    keys <<= 1
    keys[:, :outcomes] |= 1
    keys.sort(axis=1)
    gaps = np.flatnonzero((keys & 1).astype(bool))
    gaps[1:] -= gaps[:-1] + 1
    return gaps.reshape(rows, outcomes)
