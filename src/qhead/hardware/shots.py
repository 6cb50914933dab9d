"""A circuit's outputs at several counts of shots, for little more than the cost of the largest."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from torch import Tensor

from qhead.circuits.description import Circuit
from qhead.circuits.fast.simulator import Simulator
from qhead.circuits.readout import readouts

NUMBERS_AT_ONCE = 2**19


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
            tallies = rng.multinomial(counts[-1], chances / chances.sum(axis=1, keepdims=True))
            seen = np.flatnonzero(tallies.any(axis=0))
            totals += _tallies_so_far(tallies[:, seen], counts, rng) @ readout.values(seen)
        parts.append(totals)
    return np.concatenate(parts, axis=1) / np.array(counts)[:, None, None]


def _tallies_so_far(
    tallies: NDArray[np.int64], counts: Sequence[int], rng: np.random.Generator
) -> NDArray[np.float64]:
    """From each row's outcomes after all shots, to those after each count of them."""
    (rows, outcomes), most = tallies.shape, counts[-1]
    stages = np.empty((len(counts), rows, outcomes))
    stages[-1] = tallies
    shots = np.arange(tallies.size, dtype=np.int32).repeat(tallies.ravel()).reshape(rows, most)
    # The shots are sorted, and one random order serves every row. Rolling each row by its own
    # amount first leaves the rows uncorrelated.
    windows = sliding_window_view(np.tile(shots, 2), most, axis=1)
    rolled, order = windows[np.arange(rows), rng.integers(most, size=rows)], rng.permutation(most)
    for stage, (done, count) in enumerate(pairwise([0, *counts[:-1]])):
        taken = rolled.take(order[done:count], axis=1)
        more = np.bincount(taken.ravel(), minlength=tallies.size).reshape(rows, outcomes)
        stages[stage] = more + stages[stage - 1] if stage else more
    return stages
