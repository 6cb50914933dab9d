"""Samples a device's Pauli errors, and follows each to the end of the circuit.

Pushed towards the end, a Pauli changes into other Paulis at the fixed gates, and reverses each
rotation that it anticommutes with. So a noisy run of the routed circuit is exactly the plain
circuit with some angles negated, and a last Pauli on each wire. Swaps cost nothing to simulate.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qhead.hardware.routing import Step
from qhead.hardware.settings import ErrorRates

FREE_OF_ERROR = ("rz", "s", "measure")  # a device turns about Z in software


class Errors(NamedTuple):
    negated: NDArray[np.bool_]  # (trajectories, angles)
    x: NDArray[np.bool_]  # (trajectories, wires): whether the last Pauli is X or Y
    z: NDArray[np.bool_]  # and whether it is Z or Y


def draw_errors(
    steps: Sequence[Step],
    angles: int,
    rates: ErrorRates,
    trajectories: int,
    rng: np.random.Generator,
) -> Errors:
    # The errors so far on each qubit, as integers with a bit for each trajectory.
    x: dict[int, int] = defaultdict(int)
    z: dict[int, int] = defaultdict(int)
    negated, last = [0] * angles, {}
    paulis = {
        width: iter(
            _draw_paulis(width, sum(_width(s) == width for s in steps), rate, trajectories, rng)
        )
        for width, rate in ((1, rates.one_qubit_error), (2, rates.two_qubit_error))
    }
    for step in steps:
        name, a, b = step.name, step.qubits[0], step.qubits[-1]
        if name in ("rx", "ry", "rz"):
            for index in step.indices:
                negated[index] = z[a] if name == "rx" else x[a] if name == "rz" else x[a] ^ z[a]
        elif name == "h":
            x[a], z[a] = z[a], x[a]
        elif name == "s":
            z[a] ^= x[a]
        elif name == "sx":
            x[a] ^= z[a]
        elif name == "cx":
            x[b] ^= x[a]
            z[a] ^= z[b]
        elif name == "cz":
            z[a] ^= x[b]
            z[b] ^= x[a]
        elif name == "measure":
            last[step.indices[0]] = x[a], z[a]
        for qubit in step.qubits[: _width(step)]:
            x[qubit] ^= next(paulis[len(step.qubits)])
            z[qubit] ^= next(paulis[len(step.qubits)])
    last_x, last_z = zip(*(last[wire] for wire in range(len(last))), strict=True)
    return Errors(*(_unpack(masks, trajectories) for masks in (negated, last_x, last_z)))


def _width(step: Step) -> int:
    """How many qubits its error strikes."""
    return 0 if step.name in FREE_OF_ERROR else len(step.qubits)


def _draw_paulis(
    width: int, gates: int, rate: float, trajectories: int, rng: np.random.Generator
) -> list[int]:
    """For each gate and each of its qubits, the X and then the Z part of its errors.

    At `rate`, a gate is followed by any Pauli but the identity.
    """
    chances = gates * trajectories
    struck = rng.choice(chances, rng.binomial(chances, rate), replace=False, shuffle=False)
    gate, trajectory = np.divmod(struck, trajectories)
    has_part = rng.integers(1, 4**width, len(struck))[:, None] >> np.arange(2 * width) & 1
    error, part = np.nonzero(has_part)
    masks = np.zeros((gates * 2 * width, (trajectories + 7) // 8), dtype=np.uint8)
    byte, bit = np.divmod(trajectory[error], 8)
    np.bitwise_or.at(masks, (gate[error] * 2 * width + part, byte), (1 << bit).astype(np.uint8))
    return [int.from_bytes(mask.tobytes(), "little") for mask in masks]


def _unpack(masks: Sequence[int], trajectories: int) -> NDArray[np.bool_]:
    size = (trajectories + 7) // 8
    packed = np.frombuffer(b"".join(mask.to_bytes(size, "little") for mask in masks), np.uint8)
    bits = np.unpackbits(packed.reshape(-1, size), axis=1, count=trajectories, bitorder="little")
    return bits.T.view(np.bool_)
