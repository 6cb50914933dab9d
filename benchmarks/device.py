"""Times parameter shifts against lightning.qubit, and noise against default.mixed, on one core.

The peers run one row at a time and take seconds for each, so their time for a batch is that of
one row, multiplied out.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pennylane as qml
import torch
from threadpoolctl import threadpool_limits
from timing import RESULTS, ROOT, best_seconds, commit, hardware, largest_difference, random_values

from qhead import CircuitLayer
from qhead.base.files import write_json
from qhead.hardware.noise import BLOCK, NoisyCircuit
from qhead.hardware.routing import as_drawn
from qhead.hardware.settings import HardwareSettings

sys.path.append(str(ROOT / "tests"))
from mixed_reference import mixed_expectations, strongly_entangling

QUBITS, LAYERS, BATCH = 10, 6, 32
NOISE_LAYERS = 2  # default.mixed is too slow to wait for at six


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def parameter_shift(shots: int | None) -> dict[str, Any]:
    layer = CircuitLayer(QUBITS, LAYERS, gradient="parameter_shift", shots=shots)
    inputs, weights, mix = map(torch.from_numpy, random_values(layer.circuit, BATCH))
    layer.load_state_dict({"weights": weights})

    @qml.qnode(qml.device("lightning.qubit", QUBITS), diff_method="parameter-shift", shots=shots)
    def peer(row: torch.Tensor) -> list:
        qml.AngleEmbedding(row, range(QUBITS), rotation="Y")
        qml.StronglyEntanglingLayers(layer.weights, range(QUBITS))
        return [qml.expval(qml.Z(wire)) for wire in range(QUBITS)]

    def step(run: Callable, batch: int) -> list[np.ndarray]:
        rows = inputs[:batch].clone().requires_grad_()
        loss = (run(rows) * mix[:batch]).sum()
        return [part.numpy() for part in torch.autograd.grad(loss, (rows, layer.weights))]

    def run_peer(rows: torch.Tensor) -> torch.Tensor:
        return torch.stack([torch.stack(peer(row)) for row in rows])

    ours = step(layer, 1)
    run_peer(inputs[:1])
    seconds = best_seconds(lambda: step(layer, BATCH), budget=2)
    row_seconds, theirs = timed(lambda: step(run_peer, 1))
    return {
        "qubits": QUBITS,
        "layers": LAYERS,
        "batch": BATCH,
        "shots": shots,
        "circuit_runs": BATCH * layer.circuit.runs_per_row(),
        "seconds": seconds,
        "lightning_seconds_a_row": row_seconds,
        "ratio": BATCH * row_seconds / seconds,
        "largest_difference": largest_difference(ours, theirs),
    }


def noise() -> dict[str, Any]:
    settings, layer = HardwareSettings(), CircuitLayer(QUBITS, NOISE_LAYERS)
    inputs, weights, _ = random_values(layer.circuit, BLOCK)
    noisy = NoisyCircuit(layer.circuit, torch.from_numpy(weights), as_drawn(layer.circuit))
    rates = settings.rates(1)

    def ours(rows: int) -> np.ndarray:
        rng = np.random.default_rng(0)
        batch = torch.from_numpy(inputs[:rows])
        return noisy.expectations(batch, rates, settings.trajectories, rng).numpy()

    first = ours(1)[0]
    alone, in_block = (best_seconds(lambda rows=rows: ours(rows)) / rows for rows in (1, BLOCK))
    operations = strongly_entangling(inputs[0].astype(float), weights.astype(float))
    mixed_seconds, theirs = timed(lambda: mixed_expectations(operations, QUBITS, rates))
    return {
        "qubits": QUBITS,
        "layers": NOISE_LAYERS,
        "trajectories": settings.trajectories,
        **rates._asdict(),
        "seconds_for_one_row": alone,
        "seconds_a_row": in_block,
        "mixed_seconds_a_row": mixed_seconds,
        "ratio_for_one_row": mixed_seconds / alone,
        "ratio": mixed_seconds / in_block,
        "largest_difference": largest_difference([first], [theirs]),
    }


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        results = {
            "parameter_shift": parameter_shift(None),
            "parameter_shift_with_shots": parameter_shift(1024),
            "noise": noise(),
        }
    write_json(RESULTS / "device.json", {"commit": commit(), "hardware": hardware(), **results})
    for name, result in results.items():
        print(f"{name}: {result['ratio']:,.0f} times the peer")


if __name__ == "__main__":
    main()
