"""How entangled a model's circuit is, before and after training, and how far its angles moved."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qhead.circuits.layer import CircuitLayer
from qhead.models.heads import build_head, repeatable
from qhead.models.hybrid import Hybrid
from qhead.models.saved import SavedModel

INPUTS = 1000
# Past 12 qubits a measurement takes fewer inputs, to hold its cost near this many amplitudes.
AMPLITUDES = 2**22
FEWEST_INPUTS = 8
# States are measured this many amplitudes at a time, which bounds memory and stays in cache.
AMPLITUDES_AT_ONCE = 2**17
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

    before, after = untrained.circuit, trained.circuit
    with repeatable(saved.seed), torch.no_grad():
        moved = (after.weights - before.weights).abs().double().numpy()
        row = {
            "angles_moved": float(np.sqrt((moved**2).sum() / max(moved.size, 1))),
            "angles_moved_max": float(moved.max(initial=0)),
        }
        # Q is defined for pure states, and only our own gates are known to leave one.
        if circuit.foreign:
            return row
        return row | {
            "q_uniform_before": mean_q(before, uniform),
            "q_uniform_after": mean_q(after, uniform),
            "q_rows_before": mean_q(before, untrained.front(rows)[:count]),
            "q_rows_after": mean_q(after, trained.front(rows)[:count]),
            "uniform_inputs": count,
            "rows": min(count, len(rows)),
        }


def mean_q(layer: CircuitLayer, inputs: Tensor) -> float:
    batches = inputs.split(max(AMPLITUDES_AT_ONCE >> layer.circuit.qubits, 1))
    values = [meyer_wallach(layer.states(batch).numpy()) for batch in batches]
    return round(abs(float(np.concatenate(values).mean())), DECIMALS)
