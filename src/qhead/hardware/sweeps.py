"""Scores a trained circuit as shots grow fewer and errors more frequent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor

from qhead.circuits.description import Circuit
from qhead.circuits.fast.simulator import Simulator
from qhead.hardware.amplitudes import with_loading_gates
from qhead.hardware.noise import NoisyCircuit
from qhead.hardware.routing import as_drawn, has_qiskit, routed
from qhead.hardware.settings import ErrorRates, HardwareSettings
from qhead.hardware.shots import sampled_outputs
from qhead.training.examples import Examples

Row = dict[str, Any]

COLUMNS = (
    *("dataset", "model", "ansatz", "seed", "sweep", "shots", "scale", *ErrorRates._fields),
    *("rows", "accuracy", "recall", "specificity", "enough_shots"),
    *("split", "routed", "two_qubit_gates"),
)
ONE_POINT = 0.01
LEAST_ROWS = 100
SHOT_WORK = 2000  # sampling one amplitude in one basis takes about as long as this many updates


def affordable(circuit: Circuit, settings: HardwareSettings) -> tuple[HardwareSettings | None, str]:
    """The settings cut down to `max_work`, or None if nothing is left, and what that gave up."""
    if circuit.foreign:
        return None, f"it is left out, since it uses {circuit.foreign[0].name}."
    terms = chain(*circuit.measured())
    projectors = {term[1:]: 2 ** sum(map(term.factors.count, "01")) for term in terms}
    # Projectors on the same wires share their Pauli words.
    words = sum({wires: count for (_, wires), count in projectors.items()}.values())
    angles = sum(bool(gate.angle) for gate in with_loading_gates(circuit).gates)
    size, budget = max(2**circuit.qubits, 64), int(settings.max_work * 1e9)
    for_shots = size * (angles + words + SHOT_WORK * len(circuit.bases()))
    for_errors = size * (angles + words) * settings.trajectories * len(settings.scales)
    least, remedy = min(LEAST_ROWS, settings.rows), "Raise hardware.max_work to wait for more."
    if (rows := budget // (for_shots + for_errors)) >= settings.rows:
        return settings, ""
    if rows >= least:
        fewer = settings.model_copy(update={"rows": rows})
        return fewer, f"it is scored on at most {rows} rows. {remedy}"
    if (rows := min(budget // for_shots, settings.rows)) >= least:
        shots_alone = settings.model_copy(update={"rows": rows, "scales": ()})
        return shots_alone, f"it is too large to score under gate errors. {remedy}"
    return None, f"it is left out, since it is too large. {remedy}"


@torch.no_grad()
def sweep(head: Any, examples: Examples, settings: HardwareSettings, seed: int) -> list[Row]:
    """A row for the exact circuit, each count of shots, and each multiple of the error rates.

    `head` has a `front`, a `circuit` and a `back`. However it trained, it runs on the simulator.
    """
    # Every model and seed is scored on the same rows.
    chosen = np.random.default_rng(0).permutation(len(examples.labels))[: settings.rows]
    features, labels = map(torch.from_numpy, examples.take(np.sort(chosen)))
    layer, inputs = head.eval().circuit, head.front(features)
    rows = []
    for condition, outputs in _outputs(layer.circuit, inputs, layer.weights, settings, seed):
        rates = settings.rates(condition.setdefault("scale", 0))._asdict()
        rows.append(condition | rates | _scores(head.back(outputs), labels))
    return rows


def _outputs(
    circuit: Circuit, inputs: Tensor, weights: Tensor, settings: HardwareSettings, seed: int
) -> Iterator[tuple[Row, Tensor]]:
    exact = Simulator(circuit)(inputs, weights)
    yield {"sweep": "exact"}, exact
    # A row that takes an angle out of its range, as with an arcsin, has no state to measure.
    has_state = exact.isfinite().all(dim=1)
    inputs, rng = inputs[has_state], np.random.default_rng(seed)
    if counts := sorted(set(settings.shots)):
        sampled = torch.from_numpy(sampled_outputs(circuit, inputs, weights, counts, rng))
        for shots, outputs in zip(counts, sampled.to(exact), strict=True):
            yield {"sweep": "shots", "shots": shots}, exact.index_put((has_state,), outputs)
    if not settings.scales:
        return
    steps = routed(circuit, settings.transpiler_seed).steps if has_qiskit() else as_drawn(circuit)
    wiring = {"routed": has_qiskit(), "two_qubit_gates": sum(len(s.qubits) == 2 for s in steps)}
    noisy = NoisyCircuit(circuit, weights, steps)
    for scale in sorted(set(settings.scales)):
        rng = np.random.default_rng(seed)  # so that a scale's score does not depend on the others
        outputs = noisy.expectations(inputs, settings.rates(scale), settings.trajectories, rng)
        yield {"sweep": "error", "scale": scale} | wiring, exact.index_put((has_state,), outputs)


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
            if round(abs(exact - fmean(by_shots[shots])), 9) > ONE_POINT:
                break
            enough[key] = shots
    return [row | {"enough_shots": enough.get((row["dataset"], row["model"]))} for row in rows]
