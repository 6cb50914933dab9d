"""The hardware stage and the commands, on a tiny study of really trained models."""

import runpy
from pathlib import Path

import pandas as pd
import pytest
import torch
import yaml
from pydantic import ValidationError
from safetensors.torch import save_file

from qhead.base.errors import QheadError
from qhead.base.files import write_json
from qhead.circuits.settings import CircuitSettings, Execution
from qhead.cli.draw import draw
from qhead.cli.export import export
from qhead.hardware.cost import has_qiskit
from qhead.hardware.settings import HardwareSettings
from qhead.hardware.sweeps import with_enough_shots
from qhead.models.saved import load_model, save_model
from qhead.models.settings import Design
from qhead.training.fit import fit
from qhead.training.loop import Rows
from qhead.training.settings import TrainSettings

STAGES = Path(__file__).parents[2] / "stages"
MODEL = Path("data/runs/quantum/4/toy")
CIRCUIT = CircuitSettings(qubits=3, layers=2, ansatz="hardware_efficient")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    torch.manual_seed(0)
    features = {name: torch.randn(200, 4) for name in ("train", "test", "paws")}
    splits = {name: Rows(x, (x[:, 0] > 0.3).long()) for name, x in features.items()}
    (folder / "data/features/pca/toy").mkdir(parents=True)
    arrays = {f"{name}/{key}": splits[name][i] for name in splits for i, key in enumerate("xy")}
    save_file(arrays, folder / "data/features/pca/toy/rows.safetensors")
    design = Design(
        name="quantum",
        kind="hybrid",
        datasets=("other", "toy"),
        qubits=3,
        circuit=CIRCUIT.describe(),
        settings=CIRCUIT,
    )
    # These have no runs on disk, nor have later seeds or `other`: the stage must not need them.
    control = design.model_copy(update={"name": "frozen", "kind": "frozen", "of": "quantum"})
    designs = [design, control, Design(name="mlp", kind="mlp", datasets=("toy",))]
    for each in designs:
        write_json(folder / f"data/designs/{each.name}.json", each.model_dump(mode="json"))
    write_json(folder / "data/designs/all-models.json", [each.name for each in designs])
    training = TrainSettings(epochs=25, learning_rate=0.03, batch_size=50)
    save_model(folder / MODEL, fit(design, 4, "toy", splits["train"], splits["train"], training)[0])
    hardware = {"seeds": 1, "shots": [4096, 1], "scales": [0.01, 50], "trajectories": 32}
    params = {"seeds": [4, 2], "hardware": hardware, "model": CIRCUIT.model_dump()}
    (folder / "params.yaml").write_text(yaml.safe_dump(params))
    return folder, splits["test"]


@pytest.fixture
def study(trained, monkeypatch):
    """Enters the study's folder, and gives its test rows."""
    folder, test = trained
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(STAGES)
    return test


def run_stage():
    runpy.run_path(STAGES / "hardware.py")["main"]()
    return [Path(f"data/measures/{name}.csv").read_bytes() for name in ("hardware", "transpiled")]


def test_the_stage_scores_each_condition_repeatably(study):
    assert run_stage() == run_stage()
    table = pd.read_csv("data/measures/hardware.csv")
    assert list(table.dataset) == ["toy"] * 5 + ["paws"] * 5
    exact, one_shot, many_shots, quiet, loud = table[table.dataset == "toy"].itertuples()
    right = load_model(MODEL).head.logits(study.features).argmax(dim=1) == study.labels
    parts = right, right[study.labels == 1], right[study.labels == 0]
    scores = exact.accuracy, exact.recall, exact.specificity
    assert scores == pytest.approx([part.double().mean().item() for part in parts], abs=1e-5)
    assert max(one_shot.accuracy, loud.accuracy) < exact.accuracy - 0.05
    assert min(many_shots.accuracy, quiet.accuracy) > exact.accuracy - 0.02
    assert (loud.two_qubit_error, loud.readout_error, many_shots.shots) == (0.25, 0.5, 4096)
    if has_qiskit():
        costs = (
            pd.read_csv("data/measures/transpiled.csv")
            .groupby("circuit", sort=False)
            .layers.first()
        )
        usual = {"strongly_entangling": 6, "hardware_efficient_ry": 3, "dressed": 4}
        assert costs.to_dict() == {"quantum": 2, **usual}


def test_without_qiskit_the_cost_table_is_a_header(study, monkeypatch, capsys):
    monkeypatch.setattr("qhead.hardware.cost.find_spec", lambda name: None)
    assert run_stage()[1].count(b"\n") == 1
    assert "Qiskit is absent" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("accuracies", "enough"),
    [((0.795, 0.78, 0.79, 0.8), 128), ((0.8, 0.8, 0.8, 0.78), None), ((0.8, 0.8, 0.9, 0.8), 32)],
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
    heads = [
        load_model(MODEL, way).head
        for way in (None, Execution(backend="qulacs.simulator", shots=20_000))
    ]
    exact, sampled = (head.probabilities(study.features[:6].numpy()) for head in heads)
    assert 0 < abs(exact - sampled).max() < 0.05


def test_export_and_draw(study, tmp_path, capsys):
    export(MODEL, tmp_path / "circuit.qasm")
    program = (tmp_path / "circuit.qasm").read_text()
    first_weight = load_model(MODEL).head.circuit.weights[0, 0, 0].item()
    assert "ry(x2) q[2];" in program and f"ry({first_weight}) q[0];" in program
    export(MODEL, row="0.5, -1,2")
    assert "ry(-1.0) q[1];" in capsys.readouterr().out
    with pytest.raises(QheadError, match="--row takes numbers"):
        export(MODEL, row="one")
    draw(MODEL)
    saved = capsys.readouterr().out
    draw()
    assert "RZ(w11)" in saved and capsys.readouterr().out == saved
