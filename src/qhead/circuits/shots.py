"""Estimates of <Z> from a finite number of measured bit strings."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qhead.circuits.fast.simulator import Simulator


def draw_seed() -> int:
    """A seed from torch's global generator, so that `torch.manual_seed` fixes every shot."""
    return int(torch.randint(2**32, ()))


def sample_z(states: Tensor, shots: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """`(batch, 2**qubits)` states to `(batch, qubits)`. Every wire reads the same bit strings."""
    amplitudes = states.numpy(force=True)
    chances = amplitudes.real**2 + amplitudes.imag**2
    # A row that is not a number stays so, for training to notice.
    is_broken = ~np.isfinite(chances.sum(axis=1))
    chances[is_broken] = 1
    counts = _count_outcomes(chances, shots, rng)
    ones = []
    while (half := counts.shape[1] // 2) > 0:
        ones.append(counts[:, half:].sum(axis=1))
        counts = counts[:, :half] + counts[:, half:]
    return np.where(is_broken[:, None], np.nan, 1 - 2 * np.stack(ones, axis=1) / shots)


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


class Sampled:
    """The fast simulator, measured as a device is."""

    def __init__(self, simulator: Simulator, shots: int) -> None:
        self.simulator = simulator
        self.shots = shots

    def __call__(self, inputs: Tensor, weights: Tensor) -> Tensor:
        rng = np.random.default_rng(draw_seed())
        estimates = [
            sample_z(self.simulator.states(rows, weights), self.shots, rng)
            for rows in inputs.split(self.simulator.rows_at_once)
        ]
        return torch.from_numpy(np.concatenate(estimates)).to(inputs)
