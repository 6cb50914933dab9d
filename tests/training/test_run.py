import json
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file
from safetensors.torch import save_file

from qhead.base.errors import QheadError
from qhead.models.saved import load_model
from qhead.training import run
from qhead.training.settings import TrainSettings
from toys import blobs, design


@pytest.fixture
def features(tmp_path):
    folder = tmp_path / "features"
    folder.mkdir()
    arrays = {}
    for seed, split in enumerate(["train", "validation", "test", "paws"]):
        arrays[f"{split}/x"], arrays[f"{split}/y"] = blobs(40, seed)
    save_file(arrays, folder / "rows.safetensors")
    save_file({}, folder / "features.safetensors")
    (folder / "features.json").write_text(json.dumps({"schema": {"classes": ["no", "=yes"]}}))
    return folder


def train(features, name):
    target = features.parent / "runs" / name
    run.train_run(design("hybrid"), 3, "toy", TrainSettings(epochs=2), features, target)
    return target


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_run_repeats_byte_for_byte(features):
    assert contents(train(features, "first")) == contents(train(features, "second"))


def test_a_model_reloads_in_a_new_process(features):
    folder = train(features, "model")
    script = """
import sys, pathlib
from qhead.models.saved import load_model
from qhead.training.run import load_splits, score
folder, features = map(pathlib.Path, sys.argv[1:])
print(score(load_model(folder), load_splits(features))["test"].tolist())
"""
    printed = subprocess.check_output([sys.executable, "-c", script, folder, features])
    stored = load_file(folder / "probabilities.safetensors")
    assert set(stored) == {"validation", "test"}
    np.testing.assert_array_equal(json.loads(printed), stored["test"])


def test_class_names_stay_text_in_the_predictions(features):
    lines = (train(features, "model") / "predictions.csv").read_text().splitlines()
    assert lines[0] == "label,prediction,p_no,p_=yes"
    assert [line.split(",")[0] for line in lines[1:3]] == ["no", "'=yes"]


def test_a_failed_save_leaves_the_old_model_and_nothing_else(features, monkeypatch):
    folder = train(features, "model")
    before = contents(folder)

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(run, "write_csv", full_disk)
    for name in ("model", "other"):
        with pytest.raises(OSError, match="No space"):
            train(features, name)
    assert list(folder.parent.iterdir()) == [folder]
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.json", lambda old: old[:50], "model.json.*Invalid JSON"),
        ("model.json", lambda old: old.replace(b'"format": 1', b'"format": 2'), "update qhead"),
        ("model.json", lambda old: old.replace(b'"inputs": 6', b'"inputs": 7'), "another model"),
        ("weights.safetensors", lambda old: old[:50], "weights.safetensors is damaged"),
    ],
)
def test_a_damaged_model_is_named(features, name, damage, message):
    folder = train(features, "model")
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(QheadError, match=message):
        load_model(folder)


def test_a_folder_above_the_model_is_refused(features):
    with pytest.raises(QheadError, match="is not a saved model"):
        load_model(train(features, "model").parent)
