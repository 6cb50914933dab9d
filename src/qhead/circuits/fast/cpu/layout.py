"""The tables that `program` fills in and the kernels read.

The kernels work on vectors of 8 lanes. In a narrow circuit the lanes are 8 rows of the batch. In a
wide one, where 8 states would overflow the cache, they are the low 3 bits of one row's index.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

LANE_BITS = 3
LANES = 1 << LANE_BITS
RADIX_BITS = 3  # RYs in a pass: their 8 vectors, tangents and gradients fill 16 registers


class Kind(IntEnum):
    GROUND = 0  # start from |0...0>, with no qubit joined yet
    QUBIT = 1  # prepare one more qubit, doubling the state
    AMPLITUDES = 2  # start from the inputs
    SWEEP = 3  # RYs that mix whole vectors
    LANE_SWEEP = 4  # one RY that mixes lanes
    REALIGN = 5  # reorder each vector's lanes, so that the next RYs mix whole vectors
    # RZs from a table, then fewer RYs than a SWEEP has.
    ROW_PHASES = 6  # the table has a vector an entry, and is made for each tile
    SHARED_PHASES = 7  # the table has a number an entry, and is made once a call
    READOUT = 8


class Source(IntEnum):
    CONSTANT = 0
    WEIGHT = 1
    INPUT = 2
    OUTPUT = 3  # not an angle, but a wire to read


class Term(NamedTuple):
    """An angle, and where it acts on the state as stored."""

    source: Source
    column: int
    scale: float
    offset: float
    lanes: int  # the part of its mask that falls on the lanes
    mask: int  # the rest; in a table, its mask on the entries
    flip: int  # between vectors
    lane_flip: int
    entry_flip: int = 0  # what its flip does to the entry that the same pass looks up
    size: int = 0  # in a table, how many entries its mask spans


def _record(integers: str, *others: tuple) -> np.dtype:
    return np.dtype([*((name, np.int64) for name in integers.split()), *others])


TERM = np.dtype([(n, float if t is float else np.int64) for n, t in Term.__annotations__.items()])
# A pass owns `tabled` terms that end at `first`, and `count` rotations from there. Its loop takes
# `size` turns. After turn i, its index into the state changes by XOR with `steps[j]` and its entry
# in the table by `lookups[j]`, where j counts the trailing ones of i. This walks any linear map.
PASS = _record(
    "kind tabled first count size table", ("steps", np.int64, 64), ("lookups", np.int64, 64)
)
# Six counts, then three offsets into the workspace, which starts with the states.
HEADER = _record("passes terms weights inputs qubits size angles sums phases")
