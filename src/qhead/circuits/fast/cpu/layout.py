"""The records that `program` and `engine` fill in and the kernels read.

The kernels work on vectors of lanes. In a narrow circuit the lanes are rows of the batch. In a wide
one, where 8 states would overflow the cache, they are the low 3 bits of one row's index. Sizes and
offsets count vectors, so one program serves any number of lanes.
"""

from enum import IntEnum, IntFlag
from typing import NamedTuple

import numpy as np

from qhead.circuits.description import FUNCTIONS

LANE_BITS = 3
LANES = 1 << LANE_BITS  # narrow circuits use twice as many where the processor has them
RADIX_BITS = 3  # RYs in a pass: their 8 vectors, tangents and gradients fill 16 registers
MOST_BITS = 48  # of an index


class Variant(NamedTuple):
    """What the kernels are compiled for. The circuit is not among it."""

    itemsize: int
    planes: int
    wide: bool
    lanes: int = LANES


class Kind(IntEnum):
    GROUND = 0  # start from |0...0>, with no qubit joined yet
    QUBIT = 1  # prepare one more qubit, doubling the state
    AMPLITUDES = 2  # start from the inputs
    SWEEP = 3  # RYs that mix whole vectors
    LANE_SWEEP = 4  # one RY that mixes lanes
    REALIGN = 5  # reorder each vector's lanes, so that the next RYs mix whole vectors
    # RZs from a table, then fewer RYs than a SWEEP has.
    ROW_PHASES = 6  # the table has a vector an entry, and is made for each tile
    SHARED_PHASES = 7  # the table has a number an entry, and is made once for a run's weights
    READOUT = 8  # Pauli words, through a table
    PROJECTION = 9  # words with projectors, each from only the amplitudes that it keeps
    EXPORT = 10  # write the state itself to the outputs
    STATE = 11  # start from what an EXPORT wrote. No gradient reaches it


class Uses(IntFlag):
    """What a value depends on, and so which gradients pass through it."""

    NOTHING = 0
    WEIGHTS = 1
    INPUTS = 2
    STATE = 4


# What a node does. A "given" one holds zero, or a reading that the passes add up.
OPERATIONS = ("given", "weight", "input", "output", *FUNCTIONS)


class Operand(NamedTuple):
    """`scale` times a node's value, plus `offset`."""

    node: int = 0
    scale: float = 0.0
    offset: float = 0.0
    uses: int = Uses.NOTHING


class Term(NamedTuple):
    """An angle or a reading, and where it acts on the state as stored."""

    node: int
    scale: float
    offset: float
    uses: int
    lanes: int  # the part of its mask that falls on the lanes
    mask: int  # the rest; in a table, its mask on the entries
    flip: int  # between vectors; for a projection, its origin
    lane_flip: int
    entry_flip: int = 0  # what its flip does to the entry that the same pass looks up


def _record(integers: str, *others: tuple) -> np.dtype:
    return np.dtype([*((name, np.int64) for name in integers.split()), *others])


def _fields(kind: type) -> np.dtype:
    return np.dtype(
        [(n, float if t is float else np.int64) for n, t in kind.__annotations__.items()]
    )


OPERAND, TERM = _fields(Operand), _fields(Term)
NODE = _record("operation uses column", ("left", OPERAND), ("right", OPERAND))
# Joins tables of `low` and `high` entries, at `offset` and `half` further on, into one.
BUTTERFLY = _record("offset half low high")
# A pass owns `tabled` terms that end at `first`, and `count` rotations from there, of which `edges`
# mix vectors. Its loop takes `size` turns for each block. After turn i, its index into the state
# changes by XOR with `steps[j]` and its entry in the table by `lookups[j]`, where j counts the
# trailing ones of i. This walks any linear map.
PASS = _record(
    "kind uses tabled first count edges size table entries paired first_butterfly butterflies "
    "flip lane_flip imaginary kept_lanes is_last",
    ("steps", np.int64, MOST_BITS),
    ("lookups", np.int64, MOST_BITS),
)
# Passes that all run on one block of the state before the next. `uses` covers earlier rounds too.
ROUND = _record("first_pass passes first_term terms blocks uses")
# `offset` places a part's final state, and its scale after that, among a tile's.
PART = _record("first_round rounds offset size")
HEADER = _record(
    # The addresses of the records.
    "nodes terms butterflies passes rounds parts "
    # Counts. Nodes come in order: shared by the rows, a row's own, readings, and their formulas.
    "first_row_node first_reading first_result node_count term_count pass_count part_count "
    "input_count weight_count "
    # Offsets into a tile's final states, then into the workspace, then into a thread's own end.
    "kept_readings scale values slopes angles phases own own_size tallies"
)
# One call of a kernel. A job is one piece of one run's rows. Strides count numbers.
CALL = _record(
    "thread tickets workspace kept job_stride tile_stride first_job last_job "
    "rows piece pieces runs weight_gradient input_gradient",  # null if they are not wanted
    ("inputs", MATRICES := _record("address run row column")),
    ("weights", MATRICES),
    ("outputs", MATRICES),  # backward, the gradient of the loss with respect to them
)
