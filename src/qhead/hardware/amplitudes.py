"""Amplitude encoding as a device does it: rotations and CNOTs, the same gates for every row.

Each wire in turn is rotated by an angle that depends on those before it (Möttönen et al., 2004).
"""

from dataclasses import replace

import torch
from torch import Tensor

from qhead.circuits.angles import unit_rows
from qhead.circuits.description import Angle, Circuit, Gate


def with_loading_gates(circuit: Circuit) -> Circuit:
    """The circuit from |0...0>. If it began with amplitudes, its inputs are `loading_angles`."""
    if circuit.start == "zeros":
        return circuit
    reach, gates = _reach(circuit.inputs), []
    for level, wire in enumerate(range(circuit.qubits - reach, circuit.qubits)):
        for step in range(2**level):
            gates.append(Gate("RY", (wire,), Angle("input", 2**level - 1 + step)))
            if changed := _gray(step) ^ _gray((step + 1) % 2**level):
                gates.append(Gate("CNOT", (wire - changed.bit_length(), wire)))
    return replace(circuit, start="zeros", inputs=2**reach - 1, gates=(*gates, *circuit.gates))


def loading_angles(inputs: Tensor) -> Tensor:
    reach, levels = _reach(inputs.shape[1]), []
    sizes = torch.nn.functional.pad(unit_rows(inputs), (0, 2**reach - inputs.shape[1]))
    for level in reversed(range(reach)):
        zero, one = sizes[:, 0::2], sizes[:, 1::2]
        sizes, turns = torch.hypot(zero, one), 2 * torch.atan2(one, zero)
        for _ in range(level):  # the Walsh-Hadamard transform
            even, odd = turns[:, 0::2], turns[:, 1::2]
            turns = torch.cat([even + odd, even - odd], dim=1) / 2
        levels.append(turns[:, [_gray(step) for step in range(2**level)]])
    return torch.cat(levels[::-1], dim=1)


def _reach(inputs: int) -> int:
    """How many of the last wires the amplitudes need."""
    return max((inputs - 1).bit_length(), 1)


def _gray(number: int) -> int:
    return number ^ number >> 1
