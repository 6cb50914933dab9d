import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from qhead.base.arrays import save_arrays
from qhead.base.errors import QheadError
from qhead.fitting import folders
from qhead.models.saved import load_model
from toys import blobs, candidates, run

TEST = blobs(40, 2)


@pytest.fixture(scope="module")
def trained():
    return run(candidates("hybrid", epochs=2, shots=None), seed=3, test=TEST)


def write(fitted, folder):
    features = folder.parent / "features"
    features.mkdir(exist_ok=True)
    save_arrays(features / "features.safetensors", {})
    (features / "features.json").write_text(json.dumps({"schema": {"classes": ["no", "=yes"]}}))
    folders.write_run(fitted, TEST.labels, features, folder)
    return folder


def test_a_run_repeats_byte_for_byte(trained, tmp_path):
    again = run(candidates("hybrid", epochs=2, shots=None), seed=3, test=TEST)
    for name, fitted in (("first", trained), ("second", again)):
        folders.pack(write(fitted, tmp_path / name), tmp_path / f"{name}.zip")
    assert (tmp_path / "first.zip").read_bytes() == (tmp_path / "second.zip").read_bytes()


def test_a_model_reloads_in_a_new_process(trained, tmp_path):
    script = """
import json, pathlib, sys
import numpy as np
from qhead.models.saved import load_model
model = load_model(pathlib.Path(sys.argv[1])).model
print(model.probabilities(np.array(json.loads(sys.argv[2]), np.float32)).tolist())
"""
    arguments = [write(trained, tmp_path / "model"), json.dumps(TEST.features.tolist())]
    printed = subprocess.check_output([sys.executable, "-c", script, *arguments])
    np.testing.assert_array_equal(json.loads(printed), trained.probabilities["test"])


def test_class_names_stay_text_in_the_predictions(trained, tmp_path):
    lines = (write(trained, tmp_path / "model") / "predictions.csv").read_text().splitlines()
    assert lines[0] == "label,prediction,p_no,p_=yes"
    assert [line.split(",")[0] for line in lines[1:3]] == ["no", "'=yes"]


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.json", lambda old: old[:50], "model.json.*Invalid JSON"),
        ("model.json", lambda old: old.replace(b'"format": 2', b'"format": 3'), "update qhead"),
        ("model.json", lambda old: old.replace(b'"inputs": 6', b'"inputs": 7'), "another model"),
        ("weights.safetensors", lambda old: old[:50], "weights.safetensors is .*damaged"),
        (
            "weights.safetensors",
            lambda old: old[:-300] + bytes(300),
            "weights.safetensors is .*damaged",
        ),
        ("weights.safetensors", None, "weights.safetensors is missing"),
    ],
)
def test_a_damaged_model_is_named(trained, tmp_path, name, damage, message):
    file = write(trained, tmp_path / "model") / name
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    with pytest.raises(QheadError, match=message):
        load_model(file.parent)


def test_a_folder_above_the_model_is_refused(trained, tmp_path):
    with pytest.raises(QheadError, match="is not a saved model"):
        load_model(write(trained, tmp_path / "model").parent)


def test_the_manuals_own_kind_is_fitted_saved_and_opened_only_on_trust(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    (tmp_path / "my_models.py").write_text(page.split("```python\n")[1].split("```")[0])
    monkeypatch.chdir(tmp_path)
    fitted = run(candidates("mlp", {"kind": "my_models:NearestMean"}), test=TEST)
    assert (fitted.probabilities["test"].argmax(axis=1) == TEST.labels).mean() > 0.9
    assert len(fitted.trials["final"]) == 3

    folder = write(fitted, tmp_path / "model")
    with pytest.raises(QheadError, match=r"my_models:NearestMean.*--trust-code"):
        load_model(folder)
    opened = load_model(folder, trust_code=True).model
    np.testing.assert_allclose(
        opened.probabilities(TEST.features), fitted.probabilities["test"], atol=1e-6
    )
