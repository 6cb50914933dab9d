"""Processor time for one training step of one run, in a stack of ten runs and alone.

Each figure is a whole `fit_all` on one core, divided by its steps and runs.
"""

from math import pi

import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
from jax_loop import compiled_training
from timing import RESULTS, commit, hardware, processor_seconds

from qhead.base.files import write_json
from qhead.circuits.ansatzes import built_in_circuit
from qhead.models.design import Design
from qhead.models.model import Task
from qhead.models.networks.classical import CNN, GRU, LSTM, MLP, Attention, Ensemble
from qhead.models.networks.network import Network
from qhead.models.networks.quantum import BareCircuit, Hybrid
from qhead.training.examples import Examples
from qhead.training.settings import TrainSettings

FEATURES, BATCHES, STACKS, STEPS = 40, (8, 32), (10, 1), 250
BARE_QUBITS, BARE_LAYERS, BARE_BATCH, BARE_STEPS, BARE_STACKS = 4, 3, 32, 1000, (1, 10, 50)
RATE = 0.01


def hybrid(layers: int, ansatz: str = "strongly_entangling", encoding: str = "angle") -> tuple:
    return Hybrid, {"circuit": built_in_circuit(10, layers, ansatz, encoding)}


MODELS = {
    "quantum": hybrid(6),
    "quantum_v1": hybrid(2),
    "quantum_amplitude": hybrid(2, encoding="amplitude"),
    "quantum_hea": hybrid(2, "hardware_efficient"),
    "mlp": (MLP, {}),
    "deep_mlp": (MLP, {"options": {"hidden": (25, 18, 6)}}),
    "ensemble": (Ensemble, {}),
    "lstm": (LSTM, {}),
    "gru": (GRU, {}),
    "attention": (Attention, {}),
    "cnn": (CNN, {}),
}


def examples(rows: int, inputs: int) -> Examples:
    features = np.random.default_rng(0).normal(size=(rows, inputs)).astype(np.float32)
    return Examples(features, (features[:, 0] * features[:, 1] > 0).astype(np.int64))


def our_step(kind: type[Network], fields: dict, rows: Examples, batch: int, runs: int) -> float:
    """One epoch, with its share of building the heads and of validation."""
    train = TrainSettings(learning_rate=RATE, epochs=1, batch_size=batch)
    design = Design(name="timed", kind="timed", train=train, **fields)
    validation = rows.take(slice(len(rows.labels) // 8))
    tasks = [Task(design, seed, 2, rows, validation) for seed in range(runs)]
    steps = len(rows.labels) // batch
    return processor_seconds(lambda: list(kind.fit_all(tasks))) / (steps * runs)


def jax_step(rows: Examples, runs: int) -> float:
    """Compiling is not counted."""
    wires = range(BARE_QUBITS)

    @qml.qnode(qml.device("default.qubit", wires=wires), interface="jax")
    def circuit(inputs, angles):
        qml.AngleEmbedding(inputs, wires, rotation="Y")
        qml.StronglyEntanglingLayers(angles, wires)
        return [qml.expval(qml.Z(wire)) for wire in wires]

    def log_odds(weights, features):
        angles, scales, bias = weights
        return scales @ jnp.stack(circuit(features, angles)) + bias

    def first_weights(key):
        angles = jax.random.uniform(key, (BARE_LAYERS, BARE_QUBITS, 3), maxval=2 * pi)
        return angles, jnp.eye(BARE_QUBITS)[0], jnp.zeros(())

    loop = {"steps": BARE_STEPS, "batch": BARE_BATCH, "rate": RATE, "runs": runs}
    work = compiled_training(log_odds, first_weights, rows, **loop)
    return processor_seconds(work) / (BARE_STEPS * runs)


def head_steps() -> list[dict]:
    found = []
    for name, (kind, fields) in MODELS.items():
        for batch in BATCHES:
            rows = examples(STEPS * batch, FEATURES)
            for runs in STACKS:
                seconds = our_step(kind, fields, rows, batch, runs)
                found.append({"model": name, "batch": batch, "runs": runs, "seconds": seconds})
                print(f"{name:18} batch {batch:2}, {runs:2} runs  {1000 * seconds:.3f} ms")
    return found


def bare_steps() -> list[dict]:
    circuit = built_in_circuit(BARE_QUBITS, BARE_LAYERS, "strongly_entangling", "angle")
    rows, found = examples(BARE_STEPS * BARE_BATCH, BARE_QUBITS), []
    fields = {"circuit": circuit, "options": {"start": "uniform", "starts": 1}}
    for runs in BARE_STACKS:
        ours = our_step(BareCircuit, fields, rows, BARE_BATCH, runs)
        theirs = jax_step(rows, runs)
        found.append({"runs": runs, "qhead": ours, "pennylane_jax": theirs})
        print(f"bare circuit, {runs:2} runs  {1000 * ours:.3f} ms, JAX {1000 * theirs:.3f} ms")
    return found


def main() -> None:
    shape = {"qubits": BARE_QUBITS, "layers": BARE_LAYERS, "batch": BARE_BATCH}
    results = {"steps": head_steps(), "bare": shape | {"steps": bare_steps()}}
    write_json(RESULTS / "training.json", {"commit": commit(), "hardware": hardware(), **results})


if __name__ == "__main__":
    main()
