"""One fit of each of study 3's trained circuits, beside PennyLane under `jax.jit`.

Both run the functions of studies/benchmark/circuits.py for the same steps, in processor time.
"""

import inspect
import time
from collections.abc import Callable
from contextlib import chdir
from math import pi
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
from jax_loop import compiled_training
from timing import RESULTS, ROOT, commit, hardware, processor_seconds

from qhead.base.files import write_json
from qhead.base.own_code import load_own
from qhead.base.yaml import read_yaml
from qhead.models.design import Design
from qhead.models.kinds import model_class
from qhead.models.model import Task
from qhead.study.designs import DataFacts, Resolver
from qhead.study.lineup import Lineup
from qhead.training.examples import Examples

MODELS = ("reuploading", "dressed", "iqp_variational", "separable_variational")
ROWS, FEATURES, LAYERS, STEPS = 240, 10, 5, 1000
TRAIN = {"learning_rate": 0.01, "batch_size": 32, "updates_per_epoch": STEPS, "epochs": 1}


def design_of(name: str) -> Design:
    """At five layers, with one repeat of any encoding, and reading every qubit."""
    block = read_yaml(Path("params.yaml"))["rivals"][name]
    block["circuit"] |= {"layers": LAYERS, "repeats": 1}
    lineup = Lineup(train=TRAIN, rivals={name: block}, rules={})
    data = {"table": DataFacts({"pca": FEATURES, "columns": FEATURES})}
    return Resolver(lineup, data).contenders()[0].candidates["table"][-1].design


def in_pennylane(design: Design) -> tuple[Callable, Callable]:
    """The model's log-odds, and its first weights."""
    settings, is_dressed = design.settings, design.kind == "hybrid"
    function, wires = load_own(settings.ansatz), range(settings.qubits)
    shapes = settings.request().weight_shape
    shapes = shapes if isinstance(shapes, dict) else {"weights": shapes}

    @qml.qnode(qml.device("default.qubit", wires=wires), interface="jax")
    def circuit(inputs, angles):
        if settings.encoding == "iqp":
            qml.IQPEmbedding(inputs, wires)
        for wire in wires if settings.encoding == "hadamard_angle" else ():
            qml.Hadamard(wire)
            qml.RY(inputs[wire], wire)
        offered = {"inputs": inputs, "wires": wires, "qubits": len(wires), **angles}
        measured = function(
            **{name: offered[name] for name in inspect.signature(function).parameters}
        )
        return [qml.expval(qml.Z(wire)) for wire in wires] if measured is None else [measured]

    def log_odds(weights: dict[str, Any], features: Any) -> Any:
        inputs = jnp.tanh(features @ weights["front"]) * (pi / 2) if is_dressed else features
        outputs = jax.vmap(lambda row: jnp.stack(circuit(row, weights["angles"])))(inputs)
        return outputs @ weights["scales"] + weights["bias"]

    def first_weights(key: Any) -> dict[str, Any]:
        most = 1 if design.options["start"] == "unit" else 2 * pi
        angles = {name: jax.random.uniform(key, own, maxval=most) for name, own in shapes.items()}
        front = {"front": jax.random.normal(key, (FEATURES, FEATURES)) / 3} if is_dressed else {}
        scales = jnp.eye(design.circuit.outputs)[0]
        return {"angles": angles, "scales": scales, "bias": jnp.zeros(()), **front}

    return log_odds, first_weights


def timed(name: str, rows: Examples) -> dict:
    design = design_of(name)
    task = Task(design, 0, 2, rows, rows.take(slice(0)))
    ours = processor_seconds(lambda: list(model_class(design).fit_all([task])))
    start = time.process_time()
    loop = {"steps": STEPS, "batch": TRAIN["batch_size"], "rate": TRAIN["learning_rate"]}
    work = compiled_training(*in_pennylane(design), rows, **loop)
    compiled = time.process_time()
    (losses,) = work()
    theirs = time.process_time() - compiled
    if not losses[-100:].mean() < losses[:10].mean():
        raise SystemExit(f"PennyLane's {name} did not learn, so its time means nothing.")
    print(f"{name:22} {ours:.3f} s, JAX {theirs:.3f} s after {compiled - start:.0f} s of compiling")
    sizes = {"model": name, "qubits": design.circuit.qubits}
    return sizes | {"qhead": ours, "pennylane_jax": theirs, "compiling": compiled - start}


def main() -> None:
    features = np.random.default_rng(0).uniform(-pi / 2, pi / 2, (ROWS, FEATURES))
    rows = Examples(features.astype(np.float32), (features[:, :2].sum(axis=1) > 0).astype(np.int64))
    with chdir(ROOT / "studies/benchmark"):
        fits = [timed(name, rows) for name in MODELS]
    shape = {"features": FEATURES, "layers": LAYERS, "steps": STEPS, "fits": fits}
    write_json(RESULTS / "fits.json", {"commit": commit(), "hardware": hardware(), **shape})


if __name__ == "__main__":
    main()
