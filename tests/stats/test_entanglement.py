from pathlib import Path

import numpy as np
import pennylane as qml
import pytest
import torch

from qhead.base.arrays import save_arrays
from qhead.models.saved import save_model
from qhead.stats import entanglement
from qhead.stats.entanglement import measure, meyer_wallach
from simulated_study import pairs, run_stage, table, write_study
from toys import blobs, candidates, run

TRAIN = blobs(80, seed=0)


def trained(kind, block=None, **model):
    first = candidates(kind, block, **model)[0]
    train = first.design.train.model_copy(update={"epochs": 2})
    short = first.model_copy(update={"design": first.design.model_copy(update={"train": train})})
    return run([short], seed=3, train=TRAIN).saved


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


@pytest.mark.parametrize("kind", ["hybrid", "circuit"])
def test_q_and_movement_match_pennylane_before_and_after_training(kind, monkeypatch):
    monkeypatch.setattr(entanglement, "AMPLITUDES_AT_ONCE", 2**9)
    model = trained(kind, qubits=5).model
    before = model.untrained_head(3).train()
    after = model.head.eval()
    with torch.no_grad():
        after.circuit.weights += torch.linspace(-1, 2, 30).reshape(2, 5, 3)
    found = measure(model, 3, TRAIN.features)

    uniform = torch.tensor(np.random.default_rng(0).uniform(-np.pi, np.pi, (1000, 5)))
    for when, head in (("before", before), ("after", after)):
        for name, inputs in (
            ("uniform", uniform),
            ("rows", head.front(torch.tensor(TRAIN.features))),
        ):
            expected = pennylane_q(inputs, head.circuit.weights)
            assert found[f"q_{name}_{when}"] == pytest.approx(expected, abs=1e-4)
    moved = (after.circuit.weights - before.circuit.weights).detach()
    assert found["angles_moved"] == pytest.approx(float(moved.square().mean().sqrt()))
    assert (found["uniform_inputs"], found["rows"]) == (1000, 80)


def test_a_kernel_has_one_q_before_and_after():
    model = trained("fidelity_kernel", {"scaling": "as_given", "bandwidth": 0.5}, qubits=6).model
    found = measure(model, 3, TRAIN.features)
    angles = torch.tensor(model.weights).reshape(2, 6, 3)
    expected = pennylane_q(torch.tensor(0.5 * TRAIN.features), angles)
    assert found["q_rows_before"] == found["q_rows_after"] == pytest.approx(expected, abs=1e-4)
    assert found["angles_moved"] == 0


def test_an_encoding_with_no_angles_is_measured():
    model = trained("projected_kernel", layers=0, encoding="iqp").model
    assert measure(model, 3, TRAIN.features)["q_uniform_after"] > 0.1


def test_a_wide_circuit_takes_fewer_inputs_and_says_so():
    model = trained("hybrid", qubits=14, layers=1).model
    assert measure(model, 3, TRAIN.features)["uniform_inputs"] == 256


def test_the_stage_measures_each_circuit_and_feeds_the_statistics():
    kinds = {"quantum": "hybrid", "separable": "separable", "frozen": "frozen"}
    rivals = {kind: {"kind": kind} for kind in ("separable", "frozen", "no_circuit")}
    write_study({"toy": pairs()}, seeds=[3], model={"qubits": 3, "layers": 2}, rivals=rivals)
    Path("data/features/pca/toy").mkdir(parents=True)
    rows = {"train/x": TRAIN.features, "train/y": TRAIN.labels}
    save_arrays(Path("data/features/pca/toy/rows.safetensors"), rows)
    for name, kind in kinds.items():
        save_model(Path("data/runs", name, "3/toy"), trained(kind))
    run_stage("entanglement")
    run_stage("stats")

    quantum, separable, frozen = table("entanglement").itertuples()
    assert quantum.angles_moved > 0 == frozen.angles_moved
    assert frozen.q_uniform_before == frozen.q_uniform_after > 0.1
    assert separable.q_uniform_after == separable.q_rows_before == 0
    assert table("models").set_index("model")["q_rows_after"]["quantum"] == quantum.q_rows_after
