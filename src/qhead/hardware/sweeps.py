"""Scores a trained hybrid as shots grow fewer and errors more frequent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor

from qhead.circuits.layer import CircuitLayer
from qhead.circuits.shots import sample_z
from qhead.hardware.noise import NoisyCircuit
from qhead.hardware.settings import ErrorRates, HardwareSettings
from qhead.models.hybrid import Hybrid

Row = dict[str, Any]

COLUMNS = (
    *("dataset", "model", "ansatz", "seed", "sweep", "shots", "scale", *ErrorRates._fields),
    *("rows", "accuracy", "recall", "specificity", "enough_shots"),
)
ONE_POINT = 0.01


@torch.no_grad()
def sweep(
    head: Hybrid, features: Tensor, labels: Tensor, settings: HardwareSettings, seed: int
) -> list[Row]:
    """A row for the exact circuit, each count of shots, and each multiple of the error rates."""
    # Every model and seed is scored on the same rows.
    chosen = np.sort(np.random.default_rng(0).permutation(len(labels))[: settings.rows])
    assert isinstance(head.circuit, CircuitLayer)
    layer = CircuitLayer.from_circuit(head.circuit.circuit)  # exact and fast, however it trained
    layer.weights = head.circuit.weights
    rows = []
    for condition, outputs in _outputs(layer, head.front(features[chosen]), settings, seed):
        rates = settings.rates(condition.setdefault("scale", 0))._asdict()
        rows.append(condition | rates | _scores(head.back(outputs), labels[chosen]))
    return rows


def _outputs(
    layer: CircuitLayer, inputs: Tensor, settings: HardwareSettings, seed: int
) -> Iterator[tuple[Row, Tensor]]:
    yield {"sweep": "exact"}, layer(inputs)
    noisy = NoisyCircuit(layer.circuit, layer.weights)
    rng = np.random.default_rng(seed)
    counts = sorted(set(settings.shots))
    pieces = map(layer.states, inputs.split(noisy.simulator.rows_at_once))
    sampled = [[sample_z(states, shots, rng) for shots in counts] for states in pieces]
    for shots, parts in zip(counts, zip(*sampled, strict=True), strict=True):
        yield {"sweep": "shots", "shots": shots}, inputs.new_tensor(np.concatenate(parts))
    for scale in sorted(set(settings.scales)):
        # Starting each scale from one seed makes a higher rate add to the errors of a lower one.
        rng = np.random.default_rng(seed)
        outputs = noisy.expectations(inputs, settings.rates(scale), settings.trajectories, rng)
        yield {"sweep": "error", "scale": scale}, outputs


def _scores(logits: Tensor, labels: Tensor) -> Row:
    right = (logits.argmax(dim=1) == labels).double()
    scores = {"rows": len(labels), "accuracy": right.mean().item()}
    if logits.shape[1] == 2:
        scores["recall"] = right[labels == 1].mean().item()
        scores["specificity"] = right[labels == 0].mean().item()
    return scores


def with_enough_shots(rows: Sequence[Row]) -> list[Row]:
    """Add the fewest shots from which on a model's mean accuracy is within a point of exact."""
    accuracies: dict[Any, dict[int | None, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row["sweep"] != "error":
            accuracies[row["dataset"], row["model"]][row.get("shots")].append(row["accuracy"])
    enough: dict[Any, int] = {}
    for key, by_shots in accuracies.items():
        exact = fmean(by_shots[None])
        for shots in sorted(filter(None, by_shots), reverse=True):
            if round(exact - fmean(by_shots[shots]), 9) > ONE_POINT:
                break
            enough[key] = shots
    return [row | {"enough_shots": enough.get((row["dataset"], row["model"]))} for row in rows]
