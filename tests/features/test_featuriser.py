import shutil

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

import qhead
from qhead.base.errors import QheadError
from qhead.base.files import read_json, write_json
from qhead.features.encoder import Encoder
from qhead.features.encoder_settings import EncoderSettings
from qhead.features.featuriser import Featuriser
from qhead.features.settings import FeatureSettings
from qhead.features.tables import read_embeddings, write_embeddings, write_features
from qhead.tables.dataset import Dataset
from qhead.tables.schema import Schema
from saved_runs import save_run
from toys import candidates

SETTINGS = FeatureSettings(pca={"components": 6}, plus={"swapped": 0.1})


@pytest.fixture
def dataset(texts):
    rows = pd.DataFrame(
        {
            "split": ["train", "test", "train", "validation", "train"] * 20,
            "label": [0, 1] * 50,
            "input_0": texts[:100],
            "input_1": [f"{text} too" for text in texts[:100]],
        }
    )
    return Dataset(rows, Schema(kind="pair", columns=("a", "b"), label="y", classes=("no", "yes")))


@pytest.fixture
def make(bert, tmp_path, monkeypatch):
    """Writes a feature set in a study that has its encoder in a folder of its own."""
    study = tmp_path / "study"
    shutil.copytree(bert, study / "my encoder")

    def write(name, dataset, target="features"):
        with monkeypatch.context() as patch:
            patch.chdir(study)
            write_embeddings(dataset, Encoder(EncoderSettings(name="my encoder")), study / "data")
        rows, encoder = read_embeddings(dataset, study / "data")
        write_features(name, dataset, rows, SETTINGS, encoder, study / "data" / target)
        return study / "data" / target

    return write


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["pca", "cosine", "plus"])
def test_raw_rows_give_the_studys_features_and_leave_no_trace(name, dataset, make, tmp_path):
    folder = make(name, dataset)
    stored, test = load_file(folder / "rows.safetensors"), dataset.rows["split"] == "test"
    featuriser, before = Featuriser.load(folder), contents(tmp_path)

    assert featuriser.schema == dataset.schema
    np.testing.assert_array_equal(stored["test/y"], dataset.rows["label"][test])
    for count in (20, 1, 0):
        features = featuriser.transform(dataset.inputs[test][:count])
        np.testing.assert_allclose(features, stored["test/x"][:count], atol=1e-5)
    featuriser.transform(pd.DataFrame([["never seen", "nor this"]]))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["pca", "plus"])
def test_only_training_rows_shape_the_transform(name, dataset, make):
    first = make(name, dataset, "first")
    dataset.rows.loc[dataset.rows["split"] != "train", "input_0"] += " changed"
    second = make(name, dataset, "second")
    for file in ("features.json", "features.safetensors"):
        assert (first / file).read_bytes() == (second / file).read_bytes()
    trained_on = [load_file(folder / "rows.safetensors")["train/x"] for folder in (first, second)]
    np.testing.assert_array_equal(*trained_on)


def test_a_moved_model_says_where_to_put_its_encoder(dataset, make, bert, tmp_path):
    moved = shutil.copytree(make("pca", dataset), tmp_path / "elsewhere")
    with pytest.raises(QheadError, match=r"folder my encoder.*Copy that folder.*elsewhere.encoder"):
        Featuriser.load(moved).transform(dataset.inputs)
    shutil.copytree(bert, moved / "encoder")
    assert Featuriser.load(moved).transform(dataset.inputs).shape == (100, 6)


@pytest.mark.parametrize("row", [["one"], ["one", None], ["one", 2]])
def test_rows_of_the_wrong_shape_are_refused(row, dataset, make):
    with pytest.raises(QheadError, match="The model reads"):
        Featuriser.load(make("cosine", dataset)).transform(pd.DataFrame([row]))


def test_damaged_and_newer_files_are_explained(dataset, make):
    folder = make("pca", dataset)
    write_json(folder / "features.json", read_json(folder / "features.json") | {"format": 3})
    with pytest.raises(QheadError, match="another version"):
        Featuriser.load(folder)
    (folder / "features.safetensors").write_bytes(b"cut")
    with pytest.raises(QheadError, match="missing or damaged"):
        Featuriser.load(folder)


def test_texts_in_a_list_are_read_as_those_in_a_file(make, dataset):
    features = make("plus", dataset)
    folder = features.with_name("model")
    save_run(candidates("logistic"), features, folder)
    model = qhead.load(folder)
    rows = [("caf\xe9 noir", " noir cafe\u0301"), ("  ", "blank"), (None, "absent"), (12, "abcd")]
    pd.DataFrame(rows, columns=["a", "b"]).to_csv(folder / "new.csv", index=False)
    from_list = model.predict(rows)
    assert from_list["prediction"].notna().tolist() == [True, False, False, True]
    pd.testing.assert_frame_equal(from_list, model.predict(folder / "new.csv"), check_exact=True)
    assert model.predict([]).shape == (0, 3)
    assert model.predict([(None, None)])["prediction"].isna().all()
