"""Processor time for one training step of one run, in a stack of ten runs and alone.

Each figure is a whole `fit_all` on one core, divided by its steps and runs.
"""

import time
import warnings
from collections.abc import Callable
from functools import partial
from math import inf, pi

import numpy as np
from timing import RESULTS, commit, hardware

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


def processor_seconds(work: Callable[[], object], repeats: int = 2) -> float:
    """The least of several calls, which leaves out the first one's compiling."""
    least = inf
    for _ in range(repeats):
        start = time.process_time()
        work()
        least = min(least, time.process_time() - start)
    return least


def our_step(kind: type[Network], fields: dict, rows: Examples, batch: int, runs: int) -> float:
    """One epoch, with its share of building the heads and of validation."""
    train = TrainSettings(learning_rate=RATE, epochs=1, batch_size=batch)
    design = Design(name="timed", kind="timed", train=train, **fields)
    validation = rows.take(slice(len(rows.labels) // 8))
    tasks = [Task(design, seed, 2, rows, validation) for seed in range(runs)]
    steps = len(rows.labels) // batch
    return processor_seconds(lambda: list(kind.fit_all(tasks))) / (steps * runs)


def jax_step(rows: Examples, runs: int) -> float:
    """PennyLane with the whole loop compiled. Compiling is not counted, and it never validates."""
    import jax
    import jax.numpy as jnp
    import pennylane as qml

    warnings.filterwarnings("ignore", "Explicitly requested dtype")  # it runs in float32, as ours
    wires = range(BARE_QUBITS)

    @qml.qnode(qml.device("default.qubit", wires=wires), interface="jax")
    def circuit(inputs, angles):
        qml.AngleEmbedding(inputs, wires, rotation="Y")
        qml.StronglyEntanglingLayers(angles, wires)
        return [qml.expval(qml.Z(wire)) for wire in wires]

    def loss(weights, features, labels):
        bias, scales, angles = jnp.split(weights, [1, 1 + BARE_QUBITS])
        measured = circuit(features, angles.reshape(BARE_LAYERS, BARE_QUBITS, 3))
        odds = scales @ jnp.stack(measured) + bias
        return jnp.mean(jax.nn.softplus(odds) - labels * odds)

    def train(key, features, labels):
        def step(carried, batch):
            weights, first, second, count = carried
            value, gradient = jax.value_and_grad(loss)(weights, features[batch], labels[batch])
            first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
            move = first / (1 - 0.9**count) / (jnp.sqrt(second / (1 - 0.999**count)) + 1e-8)
            return (weights - RATE * move, first, second, count + 1), value

        for_angles, for_order = jax.random.split(key)
        angles = jax.random.uniform(for_angles, (BARE_LAYERS * BARE_QUBITS * 3,), maxval=2 * pi)
        weights = jnp.concatenate([jnp.eye(1 + BARE_QUBITS)[1], angles])
        batches = jax.random.permutation(for_order, len(labels)).reshape(-1, BARE_BATCH)
        return jax.lax.scan(step, (weights, 0 * weights, 0 * weights, 1.0), batches)

    train_all = jax.jit(jax.vmap(train, in_axes=(0, None, None)))
    work = partial(train_all, jax.random.split(jax.random.key(0), runs), *map(jnp.asarray, rows))
    return processor_seconds(lambda: jax.block_until_ready(work())) / (BARE_STEPS * runs)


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
