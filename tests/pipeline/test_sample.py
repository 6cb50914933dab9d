"""The whole pipeline under real DVC, with the real encoder, on a few models of the sample."""

import json
import os
import signal
from itertools import product

import numpy as np
import pandas as pd
import pytest

import qhead
from qhead.tables.dataset import Dataset
from studies import Study

PLANNING = {"plan", "design"}
ANALYSIS = {"collect", "entanglement", "hardware", "stats", "report"}
CIRCUITS = {"train_quantum@0", "train@frozen-0"}
MODEL = "data/runs/quantum/0/sample"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    home = tmp_path_factory.mktemp("sample")
    Study(home).run("qhead init study --sample --folds 0")
    study = Study(home / "study")
    study.set(
        seeds=[0],
        train={"learning_rate": 0.01, "epochs": 4},
        model={"qubits": 4, "layers": 3, "ansatz": "strongly_entangling"},
        rivals={kind: {"kind": kind} for kind in ("no_circuit", "frozen")},
        rules=["majority"],
        hardware={"shots": [64], "scales": [1], "trajectories": 4},
    )
    study.run("git commit -qam Shrink && dvc repro && git add --all && git commit -qm Results")
    return study


@pytest.fixture
def study(finished, tmp_path):
    return finished.copy(tmp_path / "study")


def test_a_second_repro_runs_nothing(finished):
    assert finished.stages_run("dvc repro") == set()
    assert finished.run("git status --short") == ""
    models = [run["model"] for run in finished.table("metrics/runs.csv")]
    assert models == ["quantum", "no_circuit", "frozen", "majority"]
    assert "model-labelled" in (finished.folder / "report/index.html").read_text()


def test_the_users_rows_stay_out_of_git(finished):
    tracked = finished.run("git ls-files").split()
    assert "inputs.dvc" in tracked
    assert not [path for path in tracked if path.startswith(("inputs/", "data/"))]


def test_dvc_plots_draws_the_learning_curve(study):
    study.run("dvc plots show")
    last = study.table("metrics/headline_curve.csv")[-1]["validation_loss"]
    assert last in (study.folder / "dvc_plots/index.html").read_text()


def test_an_experiment_retrains_only_the_circuit(study, finished, tmp_path):
    assert study.stages_run("dvc exp run -S model.layers=2") == {*PLANNING, *CIRCUITS, *ANALYSIS}
    assert study.json(f"{MODEL}/model.json")["design"]["circuit"]["weight_shape"] == [2, 4, 3]
    changes = json.loads(study.run("dvc metrics diff --json"))
    assert changes["metrics/summary.json"]

    study.run("git commit -qam Shallower")
    Study(tmp_path).run("git clone -q study clone")
    assert (
        json.loads(Study(tmp_path / "clone").run("dvc metrics diff HEAD~ HEAD --json")) == changes
    )

    queued = finished.copy(tmp_path / "queued")
    queued.run("dvc exp run --queue --name shallow -S model.layers=2 && dvc exp run --run-all")
    queued.run("dvc exp apply shallow")
    assert queued.table("metrics/runs.csv") == study.table("metrics/runs.csv")

    assert study.stages_run("dvc exp run -S model.layers=3") <= {*PLANNING, "stats"}
    assert study.results() == finished.results()


def test_another_ansatz_retrains_only_the_circuit(study):
    ran = study.stages_run("dvc exp run -S model.ansatz=hardware_efficient")
    assert ran == {*PLANNING, *CIRCUITS, *ANALYSIS}
    assert study.table("metrics/models.csv")[0]["angles"] == "24"


def test_other_features_retrain_only_the_models_that_read_them(study):
    ran = study.stages_run("dvc exp run -S +features.plus.components=8 collect")
    assert ran == {*PLANNING, "pca"}


def test_editing_an_own_circuit_reruns_just_its_stages(study):
    source = """
import pennylane as qml

def turns(weights, wires):
    for wire in wires:
        qml.RY(weights[0, wire], wire)
"""
    (study.folder / "my_circuits.py").write_text(source)
    study.set(model={"qubits": 4, "layers": 1, "ansatz": "my_circuits:turns"})
    study.run("qhead run train_quantum train")
    (study.folder / "my_circuits.py").write_text(source.replace("RY", "RX"))
    assert study.stages_run("dvc repro train_quantum train") == {*PLANNING, *CIRCUITS}
    assert study.json("data/designs/frozen.json")["circuits"][-1]["gates"][-1][0] == "RX"


def test_a_tiny_learning_rate_is_trained_with(study):
    study.run("dvc exp run -S train.learning_rate=0.000001 entanglement")
    moved = float(study.table("data/measures/entanglement.csv")[0]["angles_moved_max"])
    assert 1e-6 < moved < 2e-4  # Adam moves a weight by about the rate a step, for 120 steps


def test_a_misspelt_value_stops_before_any_result_is_lost(study, finished):
    output = study.run("dvc exp run -S model.ansatz=hardware_eficient", fails=True)
    assert "model.ansatz: unknown ansatz hardware_eficient. Did you mean hardware_eff" in output
    assert study.results() == finished.results()


def test_a_count_of_seeds_is_told_to_be_a_list(study):
    study.set(seeds=3)
    assert "`seeds: [0, 1, 2]`" in study.run("qhead run", fails=True)


def test_a_removed_seed_and_model_leave_the_report(study):
    study.set(seeds=["1-2"], rivals={"no_circuit": {"kind": "no_circuit"}})
    study.run("qhead run")
    runs = [(run["model"], run["seed"]) for run in study.table("metrics/runs.csv")]
    assert runs == [*product(("quantum", "no_circuit"), "12"), ("majority", "0")]
    assert not (study.folder / "data/runs/frozen").exists()
    assert "<code>frozen</code>" not in (study.folder / "report/index.html").read_text()


@pytest.mark.parametrize("finish", ["dvc repro", "qhead run"])
def test_a_killed_run_is_finished_with_the_same_bytes(study, finished, finish):
    study.run("rm -r .dvc/cache data/fits data/runs metrics")
    process = study.start("exec dvc repro")
    assert any("Running stage 'train@frozen-0'" in line for line in process.stdout)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    study.run(finish)
    assert study.results() == finished.results()
    study.run("dvc status --quiet dvc.yaml")


def test_other_code_stops_a_stage_until_the_study_is_upgraded(study):
    for name in ("training", "pipeline"):
        (study.folder / "fingerprints" / name).write_text("an earlier release\n")
    assert "Run `qhead upgrade`" in study.run("dvc repro", fails=True)
    assert "Changed: training, pipeline" in study.run("qhead upgrade")
    assert (study.folder / "before-upgrade/1/dvc.yaml.old").is_file()
    study.run("dvc repro && dvc status --quiet")


def test_a_copied_model_reproduces_the_test_predictions(finished, tmp_path):
    dataset = Dataset.load(finished.folder / "data/splits/sample")
    pairs = dataset.inputs[dataset.rows["split"] == "test"]
    pairs.set_axis(dataset.schema.columns, axis=1).to_csv(tmp_path / "new.csv", index=False)
    finished.run(f"cp -r {MODEL} {tmp_path}/model")
    Study(tmp_path).run("qhead predict model new.csv -o out.csv")

    expected = pd.read_csv(finished.folder / MODEL / "predictions.csv", dtype={"prediction": str})
    from_command = pd.read_csv(tmp_path / "out.csv", dtype={"prediction": str})
    from_python = qhead.load(tmp_path / "model").predict(pairs.to_numpy().tolist())
    for actual in (from_command, from_python):
        assert list(actual.columns) == ["prediction", "p_0", "p_1"]
        assert actual["prediction"].tolist() == expected["prediction"].tolist()
        np.testing.assert_allclose(actual["p_1"], expected["p_1"], atol=1e-4)
