from pathlib import Path

import numpy as np
import pennylane as qml
import pytest
import torch
from safetensors.torch import save_file

from qhead.models.heads import build_head
from qhead.models.saved import save_model
from qhead.stats import entanglement
from qhead.stats.entanglement import measure, meyer_wallach
from qhead.training.fit import fit
from qhead.training.settings import TrainSettings
from simulated_study import pairs, run_stage, table, write_study
from toys import blobs, design

TRAIN = blobs(80, seed=0)


def trained(design, seed=3):
    return fit(design, seed, "toy", TRAIN, blobs(20, seed=1), TrainSettings(epochs=2))[0]


@pytest.mark.parametrize("qubits", [2, 3, 6])
def test_known_states(qubits):
    product, ghz, w = np.zeros((3, 2**qubits), complex)
    product[:] = 2 ** (-qubits / 2)
    ghz[[0, -1]] = 2**-0.5
    w[2 ** np.arange(qubits)] = qubits**-0.5
    expected = [0, 1, 4 * (qubits - 1) / qubits**2]
    np.testing.assert_allclose(meyer_wallach(np.stack([product, ghz, w])), expected, atol=1e-12)


def pennylane_q(inputs, weights):
    wires = range(inputs.shape[1])

    @qml.qnode(qml.device("default.qubit"))
    def purities():
        qml.AngleEmbedding(inputs.detach().double().numpy(), wires, rotation="Y")
        qml.StronglyEntanglingLayers(weights.detach().double().numpy(), wires)
        return [qml.purity([wire]) for wire in wires]

    return 2 * (1 - np.mean(purities()))


def test_q_and_movement_match_pennylane_before_and_after_training(monkeypatch):
    monkeypatch.setattr(entanglement, "AMPLITUDES_AT_ONCE", 2**9)
    model = trained(design("hybrid", qubits=5))
    before = build_head(model.description.design, 6, 2, seed=3).train()
    after = model.head.eval()
    with torch.no_grad():
        after.circuit.weights += torch.linspace(-1, 2, 30).reshape(2, 5, 3)
    found = measure(model, TRAIN.features.numpy())

    uniform = torch.tensor(np.random.default_rng(0).uniform(-np.pi, np.pi, (1000, 5)))
    for when, head in (("before", before), ("after", after)):
        for name, inputs in (("uniform", uniform), ("rows", head.front(TRAIN.features))):
            expected = pennylane_q(inputs, head.circuit.weights)
            assert found[f"q_{name}_{when}"] == pytest.approx(expected, abs=1e-4)
    moved = (after.circuit.weights - before.circuit.weights).detach()
    assert found["angles_moved"] == pytest.approx(float(moved.square().mean().sqrt()))
    assert (found["uniform_inputs"], found["rows"]) == (1000, 80)


def test_a_wide_circuit_takes_fewer_inputs_and_says_so():
    model = trained(design("hybrid", qubits=14, layers=1))
    assert measure(model, TRAIN.features.numpy())["uniform_inputs"] == 256


def test_the_stage_measures_each_circuit_and_feeds_the_statistics():
    kinds = {"quantum": "hybrid", "separable": "separable", "frozen": "frozen"}
    rivals = {kind: {"kind": kind} for kind in ("separable", "frozen", "no_circuit")}
    write_study({"toy": pairs()}, seeds=[3], model={"qubits": 3, "layers": 2}, rivals=rivals)
    Path("data/features/pca/toy").mkdir(parents=True)
    save_file({"train/x": TRAIN.features}, "data/features/pca/toy/rows.safetensors")
    for name, kind in kinds.items():
        save_model(Path("data/runs", name, "3/toy"), trained(design(kind)))
    run_stage("entanglement")
    run_stage("stats")

    quantum, separable, frozen = table("entanglement").itertuples()
    assert quantum.angles_moved > 0 == frozen.angles_moved
    assert frozen.q_uniform_before == frozen.q_uniform_after > 0.1
    assert separable.q_uniform_after == separable.q_rows_before == 0
    assert table("models").set_index("model")["q_rows_after"]["quantum"] == quantum.q_rows_after
