"""How entangled a model's circuit is, before and after training, and how far its angles moved."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qhead.circuits.fast.simulator import Simulator
from qhead.circuits.layer import CircuitLayer
from qhead.models.heads import build_head, repeatable
from qhead.models.hybrid import Hybrid
from qhead.models.saved import SavedModel

INPUTS = 1000
# Past 12 qubits a measurement takes fewer inputs, to hold its cost near this many amplitudes.
AMPLITUDES = 2**22
FEWEST_INPUTS = 8
# States are single precision, so further digits would be noise.
DECIMALS = 6


def meyer_wallach(states: NDArray[np.complexfloating]) -> NDArray[np.float64]:
    """`Q = (2 / n) sum_k (1 - Tr rho_k^2)` of each row of `(rows, 2**n)`: from 0 to 1."""
    rows, size = states.shape
    qubits = size.bit_length() - 1
    leading = qubits // 2
    # Dot products are fast along long runs of memory, so the last wires are moved to the front.
    turned = states.reshape(rows, 2**leading, -1).swapaxes(1, 2).reshape(rows, size)
    total = np.zeros(rows)
    for amplitudes, wires in ((states, leading), (turned, qubits - leading)):
        for wire in range(wires):
            zero, one = np.moveaxis(amplitudes.reshape(rows, 2**wire, 2, -1), 2, 0)
            p_zero, p_one, coherence = (
                np.vecdot(left, right).sum(axis=1, dtype=np.complex128)
                for left, right in ((zero, zero), (one, one), (zero, one))
            )
            total += (p_zero * p_one).real - np.abs(coherence) ** 2  # half of 1 - Tr rho^2
    return 4 * total / qubits


def measure(model: SavedModel, features: NDArray[np.floating]) -> dict[str, float]:
    """A row of entanglement.csv, for a model with a circuit and its training features."""
    saved, trained = model
    untrained = build_head(saved.design, saved.inputs, saved.classes, saved.seed)
    circuit = saved.design.circuit
    assert circuit is not None and isinstance(trained, Hybrid) and isinstance(untrained, Hybrid)
    assert isinstance(trained.circuit, CircuitLayer) and isinstance(untrained.circuit, CircuitLayer)

    # Every run gets the same inputs, so that runs differ in Q by their weights alone.
    random = np.random.default_rng(0)
    count = min(INPUTS, max(AMPLITUDES >> circuit.qubits, FEWEST_INPUTS))
    uniform = torch.tensor(random.uniform(-np.pi, np.pi, (count, circuit.inputs))).float()
    rows = torch.tensor(features[random.permutation(len(features))[:INPUTS]])

    # An untrained BatchNorm has seen no data. Training's first step uses its batch's statistics.
    for layer in untrained.eval().modules():
        if isinstance(layer, nn.BatchNorm1d):
            layer.train()

    simulator = Simulator(circuit)
    before, after = untrained.circuit.weights, trained.circuit.weights
    with repeatable(saved.seed), torch.no_grad():
        moved = (after - before).abs().double().numpy()
        return {
            "q_uniform_before": mean_q(simulator, uniform, before),
            "q_uniform_after": mean_q(simulator, uniform, after),
            "q_rows_before": mean_q(simulator, untrained.front(rows)[:count], before),
            "q_rows_after": mean_q(simulator, trained.front(rows)[:count], after),
            "uniform_inputs": count,
            "rows": min(count, len(rows)),
            "angles_moved": float(np.sqrt((moved**2).sum() / max(moved.size, 1))),
            "angles_moved_max": float(moved.max(initial=0)),
        }


def mean_q(simulator: Simulator, inputs: Tensor, weights: Tensor) -> float:
    batches = inputs.split(simulator.rows_at_once)
    values = [meyer_wallach(simulator.states(batch, weights).numpy()) for batch in batches]
    return round(abs(float(np.concatenate(values).mean())), DECIMALS)
