"""Generated tables whose truth is known, to show that the verdict can say yes as well as no."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from qhead.base.errors import require_known
from qhead.circuits.ansatzes import built_in_circuit
from qhead.models.model import Floats

ROWS = 400


class KnownTable(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    model: dict[str, Any]  # the circuit to try: a `model` block, or keywords of `compare`
    circuit_should_win: bool


class Truth(NamedTuple):
    # A score for each row of inputs that are uniform over a turn. Its sign is the label.
    score: Callable[[Floats, np.random.Generator], Floats]
    model: dict[str, Any]
    circuit_should_win: bool


def _measure(inputs: Floats, random: np.random.Generator, model: dict[str, Any]) -> Floats:
    """<Z> of the first wire, at random angles."""
    import torch

    from qhead.circuits.fast.simulator import Simulator

    shape = (model[key] for key in ("qubits", "layers", "ansatz", "encoding", "repeats"))
    circuit = built_in_circuit(*shape)
    angles = random.uniform(0, 2 * np.pi, circuit.weight_shape)
    return Simulator(circuit)(torch.tensor(inputs), torch.tensor(angles))[:, 0].numpy()


TRAINED = {
    "kind": "circuit",
    "qubits": 4,
    "layers": 2,
    "ansatz": "strongly_entangling",
    "encoding": "iqp",
    "repeats": 1,
}
KERNEL = TRAINED | {"kind": "fidelity_kernel", "qubits": 3}
PLAIN = TRAINED | {"encoding": "angle"}

TRUTHS = {
    # A circuit of the same shape, at other angles, made the labels.
    "circuit_labels": Truth(lambda x, random: _measure(x, random, TRAINED), TRAINED, True),
    # The labels are a linear function of the very states that the kernel compares.
    "kernel_labels": Truth(lambda x, random: _measure(x, random, KERNEL), KERNEL, True),
    # A plane and noise: no model can do better than logistic regression.
    "noisy_plane": Truth(
        lambda x, random: x @ random.normal(size=x.shape[1]) + 1.5 * random.normal(size=len(x)),
        PLAIN,
        False,
    ),
    # One wave in each input, added up, with noise. Trees and Fourier features fit such sums.
    "noisy_waves": Truth(
        lambda x, random: (
            np.cos(x + random.uniform(0, 6, x.shape[1])).sum(axis=1)
            + 0.7 * random.normal(size=len(x))
        ),
        PLAIN,
        False,
    ),
}


def known_table(name: str, seed: int = 0, rows: int = ROWS) -> KnownTable:
    """One draw of a table, with as many rows of each class."""
    require_known("known table", [name], TRUTHS)
    truth, random = TRUTHS[name], np.random.default_rng(seed)
    inputs = random.uniform(-np.pi, np.pi, (rows, truth.model["qubits"])).round(4)
    scores = truth.score(inputs, random)
    labels = pd.Series(np.where(scores > np.median(scores), "yes", "no"), name="label")
    frame = pd.DataFrame(inputs).add_prefix("x")
    return KnownTable(frame, labels, dict(truth.model), truth.circuit_should_win)


@contextmanager
def known_file(name: str) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The first draw as a file, and its `model` block."""
    table = known_table(name)
    with TemporaryDirectory() as scratch:
        path = Path(scratch, f"{name}.csv")
        table.X.join(table.y).to_csv(path, index=False)
        yield path, table.model
