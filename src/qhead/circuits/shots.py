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
    chances = (amplitudes.real**2 + amplitudes.imag**2).astype(np.float64)
    totals = chances.sum(axis=1, keepdims=True)
    # A row that is not a number stays so, for training to notice.
    counts = rng.multinomial(shots, np.nan_to_num(chances / totals, copy=False))
    ones = []
    while counts.shape[1] > 1:
        low, high = np.hsplit(counts, 2)
        ones.append(high.sum(axis=1))
        counts = low + high
    return np.where(np.isfinite(totals), 1 - 2 * np.stack(ones, axis=1) / shots, np.nan)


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
