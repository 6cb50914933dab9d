"""How entangled a model's circuit is, before and after training, and how far its angles moved."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from qhead.circuits.description import Circuit
from qhead.circuits.fast.simulator import Simulator
from qhead.models.kernels import QuantumKernel
from qhead.models.model import Floats, Model
from qhead.models.networks.quantum import BareCircuit, Hybrid
from qhead.training.repeatable import repeatable

INPUTS = 1000
# Past 12 qubits a measurement takes fewer inputs, to hold its cost near this many amplitudes.
AMPLITUDES = 2**22
FEWEST_INPUTS = 8
# Q needs whole states, which training on a wider circuit may never have had to hold.
MOST_QUBITS = 24
# States are measured this many amplitudes at a time, which bounds memory and stays in cache.
AMPLITUDES_AT_ONCE = 2**17
# States are single precision, so further digits would be noise.
DECIMALS = 6


class Moment(NamedTuple):
    """A model's circuit at one point of its training."""

    angles: Floats  # (circuit.weight_count,)
    inputs: Floats  # training rows, as they reach the circuit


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


def measure(model: Model, seed: int, features: Floats) -> dict[str, float]:
    """A row of entanglement.csv, for a model with a circuit and its training features."""
    circuit = model.design.circuit
    assert circuit is not None
    # Every run gets the same inputs, so that runs differ in Q by their weights alone.
    random = np.random.default_rng(0)
    count = min(INPUTS, max(AMPLITUDES >> circuit.qubits, FEWEST_INPUTS))
    uniform = random.uniform(-np.pi, np.pi, (count, circuit.inputs))
    rows = features[random.permutation(len(features))[:INPUTS]]

    if isinstance(model, Hybrid | BareCircuit):
        before, after = _network_moments(model, seed, rows)
    elif isinstance(model, QuantumKernel):
        before = after = Moment(model.weights, model.options.bandwidth * model.input_map(rows))
    else:
        return {}  # a user's own kind keeps its angles where it likes

    moved = np.abs(after.angles.astype(float) - before.angles)
    row = {
        "angles_moved": float(np.sqrt((moved**2).sum() / max(moved.size, 1))),
        "angles_moved_max": float(moved.max(initial=0)),
    }
    # Q is defined for pure states, and only our own gates are known to leave one.
    if circuit.foreign or circuit.qubits > MOST_QUBITS:
        return row
    return row | {
        "q_uniform_before": mean_q(circuit, before.angles, uniform),
        "q_uniform_after": mean_q(circuit, after.angles, uniform),
        "q_rows_before": mean_q(circuit, before.angles, before.inputs[:count]),
        "q_rows_after": mean_q(circuit, after.angles, after.inputs[:count]),
        "uniform_inputs": count,
        "rows": min(count, len(rows)),
    }


def mean_q(circuit: Circuit, angles: Floats, inputs: Floats) -> float:
    """NaN if the circuit's formulas are undefined on some of the inputs."""
    as_bytes = (values.astype(np.float32).tobytes() for values in (angles, inputs))
    return _mean_q(circuit, len(inputs), *as_bytes)


# Many repeat: a kernel's and a frozen circuit's, and a seed's first angles on each data set.
@lru_cache(maxsize=64)
def _mean_q(circuit: Circuit, rows: int, *as_bytes: bytes) -> float:
    angles, inputs = (torch.tensor(np.frombuffer(own, np.float32)) for own in as_bytes)
    simulator = Simulator(circuit)
    batches = inputs.view(rows, circuit.inputs).split(max(AMPLITUDES_AT_ONCE >> circuit.qubits, 1))
    values = [meyer_wallach(simulator.states(batch, angles).numpy()) for batch in batches]
    return round(abs(float(np.concatenate(values).mean())), DECIMALS)


def _network_moments(model: Hybrid | BareCircuit, seed: int, rows: Floats) -> list[Moment]:
    untrained = model.untrained_head(seed)
    # An untrained BatchNorm has seen no data. Training's first step uses its batch's statistics.
    for layer in untrained.modules():
        if isinstance(layer, nn.BatchNorm1d):
            layer.train()
    with repeatable(seed), torch.no_grad():
        return [
            Moment(
                head.get_parameter("circuit.weights").detach().numpy().ravel(),
                head.get_submodule("front")(torch.tensor(rows)).numpy(),
            )
            for head in (untrained, model.head.eval())
        ]
