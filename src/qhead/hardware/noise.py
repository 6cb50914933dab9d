"""<Z> under depolarising and readout error, by averaging over sampled Pauli errors.

No error needs a gate of its own. Pushed towards the end of the circuit, a Pauli changes into
other Paulis at H, CNOT and CZ, and reverses each rotation that it anticommutes with. So a noisy
run is the plain circuit with some angles negated and some outputs flipped.
"""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qhead.circuits.angles import Unshared
from qhead.circuits.description import Angle, Circuit
from qhead.circuits.fast.simulator import Simulator
from qhead.hardware.settings import ErrorRates

# Rows that share error patterns. Fewer would waste calls; more would tie their errors together.
BLOCK = 256


class NoisyCircuit:
    def __init__(self, circuit: Circuit, weights: Tensor) -> None:
        self.unshared = Unshared(circuit)
        self.weights = weights.detach()
        # Constant angles must be reversible too, so they join the weights.
        plain, gates, self.constants = self.unshared.circuit, [], []
        for gate in plain.gates:
            if gate.angle and gate.angle.source == "constant":
                self.constants.append(gate.angle.offset)
                index = plain.weight_count + len(self.constants) - 1
                gate = gate._replace(angle=Angle("weight", index))
            gates.append(gate)
        shape = (plain.weight_count + len(self.constants),)
        self.circuit = replace(plain, gates=tuple(gates), weight_shape=shape)
        self.simulator = Simulator(self.circuit)

    def expectations(
        self, inputs: Tensor, rates: ErrorRates, trajectories: int, rng: np.random.Generator
    ) -> Tensor:
        """`(batch, qubits)`: unbiased, with a standard error of at most 1 / sqrt(trajectories)."""
        rows, weights = self.unshared(inputs, self.weights.to(inputs))
        weights = torch.cat([weights, weights.new_tensor(self.constants)])
        means = [
            self._average(block, weights, *self._draw_flips(rates, trajectories, rng))
            for block in rows.split(BLOCK)
        ]
        return torch.cat(means) * (1 - 2 * rates.readout_error)

    def _average(
        self, rows: Tensor, weights: Tensor, angles: NDArray[np.bool_], outputs: NDArray[np.bool_]
    ) -> Tensor:
        # Trajectories with the same angles, such as all those free of error, share one run.
        shares: dict[bytes, NDArray[np.float64]] = {}
        for pattern, flips in zip(angles, outputs, strict=True):
            key = pattern.tobytes()
            shares[key] = shares.get(key, 0) + (1 - 2 * flips) / len(angles)
        total = rows.new_zeros(len(rows), self.circuit.qubits)
        for key, share in shares.items():
            signs = rows.new_tensor(1 - 2 * np.frombuffer(key, dtype=np.int8))
            by_input, by_weight = signs.split([rows.shape[1], len(weights)])
            total += self.simulator(rows * by_input, weights * by_weight) * rows.new_tensor(share)
        return total

    def _draw_flips(
        self, rates: ErrorRates, trajectories: int, rng: np.random.Generator
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """For each trajectory, the inputs and weights to negate, and the outputs to flip."""
        circuit = self.circuit
        first = {"input": 0, "weight": circuit.inputs}
        negated = np.zeros((circuit.inputs + circuit.weight_count, trajectories), dtype=bool)
        # The errors so far, as the X and the Z part of one Pauli on each wire.
        frame = np.zeros((2, circuit.qubits, trajectories), dtype=bool)
        x, z = frame
        for name, wires, angle in circuit.gates:
            a, b = wires[0], wires[-1]
            if angle:
                anticommutes = z[a] if name == "RX" else x[a] if name == "RZ" else x[a] ^ z[a]
                negated[first[angle.source] + angle.index] = anticommutes
            elif name == "H":
                frame[:, a] = frame[[1, 0], a]
            elif name == "CNOT":
                x[b] ^= x[a]
                z[a] ^= z[b]
            else:
                z[a] ^= x[b]
                z[b] ^= x[a]
            if name != "RZ":  # a device turns about Z in software, without error
                rate = rates.one_qubit_error if len(wires) == 1 else rates.two_qubit_error
                frame[:, wires] ^= _draw_paulis(len(wires), rate, trajectories, rng)
        return negated.T, x.T


def _draw_paulis(
    wires: int, rate: float, trajectories: int, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """X and Z parts, `(2, wires, trajectories)`: at `rate`, any Pauli but the identity."""
    codes = rng.integers(1, 4**wires, trajectories) * (rng.random(trajectories) < rate)
    return (codes >> np.arange(2 * wires)[:, None] & 1).astype(bool).reshape(2, wires, -1)
