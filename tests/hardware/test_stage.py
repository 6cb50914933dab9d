"""The hardware stage and the commands, on a tiny study of really trained models."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from pydantic import ValidationError

import toys
from qhead.base.arrays import save_arrays
from qhead.base.errors import QheadError
from qhead.base.files import write_json
from qhead.base.yaml import dump_yaml
from qhead.circuits.ansatzes import built_in_circuit
from qhead.circuits.execution import Execution
from qhead.cli.draw import draw
from qhead.cli.export import export
from qhead.fitting.contender import Candidate
from qhead.hardware.routing import has_qiskit
from qhead.hardware.settings import HardwareSettings
from qhead.hardware.sweeps import affordable, with_enough_shots
from qhead.models.saved import load_model, save_model
from qhead.training.settings import TrainSettings

STAGES = Path(__file__).parents[2] / "stages"
MODEL = Path("data/runs/quantum/4/toy")
CIRCUIT = {"qubits": 3, "layers": 2, "ansatz": "hardware_efficient"}
TEST = toys.blobs(200, 2, inputs=3)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    splits = {"train": toys.blobs(200, 0, inputs=3), "validation": toys.blobs(60, 1, inputs=3)}
    stored = {"pca": splits | {"test": TEST, "hard": TEST}, "folded": splits | {"hard": TEST}}
    for features, own in stored.items():
        arrays = {f"{name}/{key}": own[name][i] for name in own for i, key in enumerate("xy")}
        (folder / f"data/features/{features}/toy").mkdir(parents=True)
        save_arrays(folder / f"data/features/{features}/toy/rows.safetensors", arrays)
    write_json(folder / "data/splits/toy/dataset.json", {"barred": {"folded": ["hard"]}})

    train = TrainSettings(epochs=25, learning_rate=0.03, batch_size=50)
    models = {"quantum": "hybrid", "bare": "circuit", "kernel": "fidelity_kernel", "mlp": "mlp"}
    for name, kind in models.items():
        design = toys.design(kind, **CIRCUIT)
        design = design.model_copy(update={"name": name, "train": train, "features": "pca"})
        saved = toys.run([Candidate(settings="", design=design)], 4, **splits, test=TEST).saved
        if name == "bare":
            folded = {"design": design.model_copy(update={"features": "folded"})}
            saved = saved._replace(description=saved.description.model_copy(update=folded))
        save_model(folder / f"data/runs/{name}/4/toy", saved)
    # The second seed has no runs on disk: the stage must not need them.
    listed = {name: {"seeds": [4, 2], "datasets": ["toy"]} for name in models}
    write_json(folder / "data/runs.json", {"seeds": [4, 2], "models": listed})
    hardware = {"seeds": 1, "shots": [4096, 1], "scales": [0.01, 50], "trajectories": 32}
    params = {"hardware": hardware | {"further_tests": ["hard", "lost"]}, "model": CIRCUIT}
    params |= {"seeds": [4, 2], "data": {"toy": {"corpus": "qqp"}}, "rivals": {}, "rules": []}
    (folder / "params.yaml").write_text(dump_yaml(params))
    return folder


@pytest.fixture
def study(trained, monkeypatch):
    monkeypatch.chdir(trained)
    monkeypatch.syspath_prepend(STAGES)


def run_stage():
    runpy.run_path(STAGES / "hardware.py")["main"]()
    return [Path(f"data/measures/{name}.csv").read_bytes() for name in ("hardware", "transpiled")]


def test_the_stage_scores_each_condition_repeatably(study, capsys):
    assert run_stage() == run_stage()
    printed = capsys.readouterr().out
    assert "kernel: it is left out" in printed and "test set called lost" in printed
    table = pd.read_csv("data/measures/hardware.csv")
    assert table.groupby(["model", "dataset", "split"]).size().to_dict() == {
        ("quantum", "toy", "test"): 5,
        ("quantum", "hard", "hard"): 5,
        ("bare", "toy", "validation"): 5,
    }
    for model, split in (("bare", "validation"), ("quantum", "test")):
        rows = table[(table.model == model) & (table.split == split)]
        exact, one_shot, many_shots, quiet, loud = rows.itertuples()
        assert max(one_shot.accuracy, loud.accuracy) < exact.accuracy - 0.05
        assert min(many_shots.accuracy, quiet.accuracy) > exact.accuracy - 0.02
    right = load_model(MODEL).model.probabilities(TEST.features).argmax(axis=1) == TEST.labels
    parts = right, right[TEST.labels == 1], right[TEST.labels == 0]
    scores = exact.accuracy, exact.recall, exact.specificity
    assert scores == pytest.approx([np.mean(part) for part in parts], abs=1e-5)
    assert (loud.two_qubit_error, loud.readout_error, many_shots.shots) == (0.25, 0.5, 4096)
    assert loud.routed == has_qiskit()
    if has_qiskit():
        costs = pd.read_csv("data/measures/transpiled.csv").groupby("circuit").first()
        usual = {"strongly_entangling": 6, "hardware_efficient_ry": 3, "dressed": 4}
        assert costs.layers.to_dict() == {"quantum": 2, "bare": 2, **usual}
        assert loud.two_qubit_gates == costs.two_qubit_gates["quantum"]


def test_without_qiskit_nothing_is_called_routed(study, monkeypatch, capsys):
    monkeypatch.setattr("qhead.hardware.routing.find_spec", lambda name: None)
    assert run_stage()[1].count(b"\n") == 1
    assert "Qiskit is absent" in capsys.readouterr().out
    assert set(pd.read_csv("data/measures/hardware.csv").routed.dropna()) == {False}


@pytest.mark.parametrize(
    ("qubits", "layers", "rows", "scales"),
    [(10, 6, 1000, 5), (10, 60, 208, 5), (10, 500, 1000, 0), (24, 1, None, None)],
)
def test_a_large_circuit_loses_rows_then_errors_then_all(qubits, layers, rows, scales):
    circuit = built_in_circuit(qubits, layers, "strongly_entangling", "angle")
    allowed, note = affordable(circuit, HardwareSettings())
    assert ((allowed.rows, len(allowed.scales)) if allowed else (None, None)) == (rows, scales)
    assert ("max_work" in note) == (layers != 6)


@pytest.mark.parametrize(
    ("accuracies", "enough"),
    [((0.795, 0.78, 0.79, 0.8), 128), ((0.8, 0.8, 0.8, 0.78), None), ((0.8, 0.82, 0.81, 0.8), 128)],
)
def test_enough_shots_is_not_fooled_by_a_lucky_count(accuracies, enough):
    name = {"dataset": "toy", "model": "quantum"}
    rows = [name | {"sweep": "exact", "accuracy": 0.8}, name | {"sweep": "error", "accuracy": 0}]
    for shots, accuracy in zip((32, 64, 128, 256), accuracies, strict=True):
        rows.append(name | {"sweep": "shots", "shots": shots, "accuracy": accuracy})
    assert {row["enough_shots"] for row in with_enough_shots(rows)} == {enough}


def test_a_scaled_rate_must_be_a_chance():
    with pytest.raises(ValidationError, match="readout_error at scale 10 exceeds 1"):
        HardwareSettings(readout_error=0.2)


def test_a_saved_model_runs_with_shots_on_a_plugin(study):
    pytest.importorskip("pennylane_qulacs")
    torch.manual_seed(0)
    ways = None, Execution(backend="qulacs.simulator", shots=20_000)
    exact, sampled = (load_model(MODEL, w).model.probabilities(TEST.features[:6]) for w in ways)
    assert 0 < abs(exact - sampled).max() < 0.05


def test_export_and_draw(study, tmp_path, capsys):
    export(MODEL, tmp_path / "circuit.qasm")
    program = (tmp_path / "circuit.qasm").read_text()
    first_weight = load_model(MODEL).model.head.circuit.weights[0, 0, 0].item()
    assert "ry(x2) q[2];" in program and f"ry({first_weight}) q[0];" in program
    export(MODEL, row="0.5, -1,2")
    assert "ry(-1.0) q[1];" in capsys.readouterr().out
    with pytest.raises(QheadError, match="--row takes numbers"):
        export(MODEL, row="one")
    draw(MODEL)
    saved = capsys.readouterr().out
    draw()
    assert "RZ(w11)" in saved and capsys.readouterr().out == saved
