"""A circuit's outputs at several counts of shots, for little more than the cost of the largest."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from qhead.circuits.description import Circuit
from qhead.circuits.fast.simulator import Simulator
from qhead.circuits.readout import readouts

NUMBERS_AT_ONCE = 2**18
SHOTS_PER_OUTCOME = 4  # drawing an outcome's tally takes as long as shuffling this many shots


def sampled_outputs(
    circuit: Circuit,
    inputs: Tensor,
    weights: Tensor,
    counts: Sequence[int],
    rng: np.random.Generator,
) -> NDArray[np.float64]:
    """`(counts, rows, outputs)`, for ascending counts of shots in each basis.

    Each count takes the first shots of one long run, as it would on a device.
    """
    simulator, bases, parts = Simulator(circuit), readouts(circuit), []
    for rows in inputs.split(max(1, NUMBERS_AT_ONCE // max(2**circuit.qubits, counts[-1]))):
        states = simulator.states(rows, weights).numpy()
        totals = np.zeros((len(counts), len(rows), circuit.outputs))
        for readout in bases:
            chances = np.abs(readout.rotate(states)).astype(np.float64) ** 2
            tallies = _tallies(chances / chances.sum(axis=1, keepdims=True), counts, rng)
            seen = np.flatnonzero(tallies.any(axis=(0, 1)))
            totals += tallies.take(seen, axis=2).astype(np.float64) @ readout.values(seen)
        parts.append(totals.cumsum(axis=0))
    return np.concatenate(parts, axis=1) / np.array(counts)[:, None, None]


def _tallies(
    chances: NDArray[np.float64], counts: Sequence[int], rng: np.random.Generator
) -> NDArray[np.int64]:
    """`(counts, rows, outcomes)`: the outcomes of the shots that each count adds to the last."""
    (rows, outcomes), added = chances.shape, np.diff(counts, prepend=0)
    if outcomes * len(counts) * SHOTS_PER_OUTCOME < counts[-1]:
        return rng.multinomial(added[:, None], chances)
    whole = rng.multinomial(counts[-1], chances)
    shots = np.arange(whole.size).repeat(whole.ravel()).reshape(rows, -1)
    rng.permuted(shots, axis=1, out=shots)
    parts = np.split(shots, counts[:-1], axis=1)
    tallies = [np.bincount(part.ravel(), minlength=whole.size) for part in parts]
    return np.stack(tallies).reshape(-1, rows, outcomes)
