"""Times a fidelity kernel's Gram matrix against PennyLane's kernel tools, on one core.

PennyLane runs a circuit for each pair of rows, so its time is that of a part, scaled by the pairs.
Its states can also be taken in one batch, by hand and without those tools. That is timed in full.
"""

import time
from typing import Any

import numpy as np
import pennylane as qml
import torch
from threadpoolctl import threadpool_limits
from timing import RESULTS, best_seconds, commit, hardware, largest_difference

from qhead.base.files import write_json
from qhead.inference.kernels import FidelityKernelClassifier

ROWS, QUBITS, PART = 1000, 10, 16
WIRES = range(QUBITS)
ENCODINGS = {
    "angle": (1, lambda rows: qml.AngleEmbedding(rows, WIRES, rotation="Y")),
    "iqp": (2, lambda rows: qml.IQPEmbedding(rows, WIRES, n_repeats=2)),
}


def pairs(rows: int) -> int:
    return rows * (rows - 1) // 2


def measure(encoding: str) -> dict[str, Any]:
    repeats, embed = ENCODINGS[encoding]
    rows = np.random.default_rng(0).uniform(-np.pi / 2, np.pi / 2, (ROWS, QUBITS))
    kernel = FidelityKernelClassifier(encoding, repeats=repeats)
    gram = kernel.gram(rows)
    seconds = best_seconds(lambda: kernel.gram(rows), budget=1)

    def overlap(first: np.ndarray, second: np.ndarray) -> Any:
        embed(first)
        qml.adjoint(embed)(second)
        return qml.probs(WIRES)

    peers = {}
    for device in ("default.qubit", "lightning.qubit"):
        node = qml.QNode(overlap, qml.device(device, wires=QUBITS), diff_method=None)
        node(*rows[:2])
        start = time.perf_counter()
        part = qml.kernels.square_kernel_matrix(
            rows[:PART], lambda *pair, node=node: node(*pair)[0], assume_normalized_kernel=True
        )
        scaled = (time.perf_counter() - start) * pairs(ROWS) / pairs(PART)
        peers[device] = {
            "seconds": scaled,
            "extrapolated_from_rows": PART,
            "largest_difference": largest_difference([gram[:PART, :PART]], [part]),
        }

    @qml.qnode(qml.device("default.qubit", wires=QUBITS), diff_method=None)
    def states() -> Any:
        embed(rows)
        return qml.state()

    def by_hand() -> np.ndarray:
        vectors = states()
        return np.abs(vectors.conj() @ vectors.T) ** 2

    difference = largest_difference([gram], [by_hand()])
    hand_seconds = best_seconds(by_hand, budget=1)
    return {
        "rows": ROWS,
        "qubits": QUBITS,
        "repeats": repeats,
        "seconds": seconds,
        "kernel_tools": peers,
        "ratio": min(peer["seconds"] for peer in peers.values()) / seconds,
        "by_hand": {"seconds": hand_seconds, "largest_difference": difference},
        "ratio_to_by_hand": hand_seconds / seconds,
    }


def main() -> None:
    torch.set_num_threads(1)
    with threadpool_limits(1):
        results = {encoding: measure(encoding) for encoding in ENCODINGS}
    write_json(RESULTS / "gram.json", {"commit": commit(), "hardware": hardware(), **results})
    for encoding, result in results.items():
        print(
            f"{encoding}: {result['ratio']:,.0f} times PennyLane's kernel tools (scaled from "
            f"{PART} rows), and {result['ratio_to_by_hand']:.1f} times its states in one batch"
        )


if __name__ == "__main__":
    main()
