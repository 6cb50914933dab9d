"""Small networks, and rows for them to learn."""

import numpy as np

from qhead.circuits.ansatzes import built_in_circuit
from qhead.circuits.execution import Execution
from qhead.models.design import Design
from qhead.models.model import Task
from qhead.models.networks.classical import CNN, GRU, LSTM, MLP, Attention, Ensemble
from qhead.models.networks.quantum import BareCircuit, Hybrid
from qhead.training.examples import Examples
from qhead.training.settings import TrainSettings

CIRCUIT = built_in_circuit(3, 2, "strongly_entangling", "angle")
AROUND = {"circuit_widths": (3, 3)}
CASES = {
    "mlp": (MLP, {}),
    "ensemble": (Ensemble, {}),
    "lstm": (LSTM, {}),
    "gru": (GRU, {}),
    "attention": (Attention, {}),
    "cnn": (CNN, {}),
    "hybrid": (Hybrid, {"circuit": CIRCUIT}),
    "dressed": (Hybrid, {"circuit": CIRCUIT, "options": {"dressed": True}}),
    "no_circuit": (Hybrid, AROUND),
    "frozen": (Hybrid, {"circuit": CIRCUIT}),
    "shots": (Hybrid, {"circuit": CIRCUIT, "execution": Execution(shots=200)}),
    "circuit": (BareCircuit, {"circuit": CIRCUIT}),
    "twin": (BareCircuit, AROUND | {"options": BareCircuit.options_for(CIRCUIT)}),
}
EXACT = [case for case in CASES if case != "shots"]


def design(case, **fields):
    return Design(**{"name": case, "kind": case, **CASES[case][1], **fields})


def network(case, inputs=6, classes=2, **fields):
    return CASES[case][0](design(case, **fields), inputs, classes)


def blobs(rows, seed, inputs=6, classes=2, dtype=np.float32):
    """Rows whose class shifts one feature by three deviations."""
    labels = np.arange(rows) % classes
    features = np.random.default_rng(seed).normal(size=(rows, inputs))
    features[np.arange(rows), labels] += 3
    return Examples(features.astype(dtype), labels)


ROWS, VALIDATION = blobs(129, seed=0), blobs(60, seed=1)


def task(case, seed=0, rows=ROWS, validation=VALIDATION, fields=None, **settings):
    train = TrainSettings(**{"epochs": 3, "learning_rate": 0.02, **settings})
    classes = int(rows.labels.max()) + 1
    return Task(design(case, train=train, **fields or {}), seed, classes, rows, validation)


def fit_all(tasks):
    return list(CASES[tasks[0].design.name][0].fit_all(tasks))


def fitted(case, *arguments, **settings):
    return fit_all([task(case, *arguments, **settings)])[0]


def accuracy(model, rows):
    return np.mean(model.probabilities(rows.features).argmax(axis=1) == rows.labels)
