"""Prediction from numeric columns, which needs no encoder. tests/pipeline covers texts."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import qhead
from qhead.base.errors import QheadError
from qhead.cli.main import app
from qhead.features.settings import FeatureSettings
from qhead.features.tables import embedded_rows, write_features
from qhead.tables.build import build_dataset
from qhead.tables.memory import dataset_of
from qhead.tables.proposal import propose
from qhead.tables.settings import TableSettings
from saved_runs import save_run
from toys import candidates

QUICK = {"epochs": 10, "learning_rate": 0.02}
POINTS = [[-2.0, 0.0], [0.1, 0.3], [2.0, 0.0]]


def fitted(dataset, folder):
    write_features("pca", dataset, embedded_rows(dataset, None), FeatureSettings(), None, folder)
    return folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("points")
    points = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["x", "y"])
    points.assign(side=np.where(points["x"] > 0, "right", "=left")).to_csv(
        folder / "points.csv", index=False
    )
    table = TableSettings(file=str(folder / "points.csv"), numeric=["x", "y"], label="side")
    features = fitted(build_dataset(table), folder / "features")
    for name, kind in (("quantum", "hybrid"), ("logistic", "logistic")):
        save_run(
            candidates(kind, qubits=2, layers=1, **QUICK),
            features,
            folder / f"data/runs/{name}/0/points",
        )
    return folder / "data/runs"


@pytest.fixture
def folder(runs):
    return runs / "quantum/0/points"


def predict(*arguments):
    return CliRunner().invoke(app, ["predict", *map(str, arguments)], catch_exceptions=False)


def test_lists_frames_and_files_agree(folder, tmp_path):
    model = qhead.load(folder)
    frame = pd.DataFrame(POINTS, columns=["x", "y"])[["y", "x"]]
    frame.to_csv(tmp_path / "new.csv", index=False)
    expected = model.predict(POINTS)
    assert expected["prediction"][[0, 2]].tolist() == ["=left", "right"]
    for rows in (
        frame,
        *map(frame.to_dict, ["list", "records"]),
        np.array(POINTS),
        pd.DataFrame(POINTS),
        tmp_path / "new.csv",
    ):
        pd.testing.assert_frame_equal(model.predict(rows), expected)
    pd.testing.assert_frame_equal(model.predict(POINTS[:1]), expected[:1], atol=1e-6)
    with np.errstate(over="ignore"):
        assert model.predict([[1e300, -1e300]])["prediction"].isna().all()
    assert model.predict([]).shape == (0, 3)


def test_an_unusable_row_keeps_its_place(folder, tmp_path):
    (tmp_path / "new.csv").write_text("x,y\n-2,0\n,0\n2,0\n")
    result = predict(folder, tmp_path / "new.csv")
    assert [line.split(",")[0] for line in result.stdout.splitlines()] == [
        *("prediction", "'=left", "", "right")
    ]
    assert "line 3" in result.stderr


def test_a_model_of_a_real_table_reads_new_rows_as_it_read_the_old(tmp_path):
    orders = [("Web", "kept"), ("shop", "back"), ("phone", "kept"), ("web", "kept")] * 10
    lines = (f"{n},5;{channel};{label}\n" for n, (channel, label) in enumerate(orders))
    (tmp_path / "old.csv").write_text("price;channel;label\n" + "".join(lines))
    dataset = propose(tmp_path / "old.csv", folds=0).dataset
    folder = save_run(candidates("logistic"), fitted(dataset, tmp_path), tmp_path / "model")
    (tmp_path / "new.csv").write_text("channel;price\nSHOP;1,5\nweb;\n?;2\nshop;dear\n;\nweb;3\n")
    from_file = qhead.load(folder).predict(tmp_path / "new.csv")
    assert from_file["prediction"].fillna("").tolist() == ["back", "kept", "kept", "", "", "kept"]
    rows = [(1.5, "shop"), (None, "web"), (2, None), ("dear", "shop"), (None, None), (3, "web")]
    pd.testing.assert_frame_equal(qhead.load(folder).predict(rows), from_file)


def test_a_model_takes_the_very_rows_that_it_was_fitted_on(tmp_path):
    genes = ["AA", "Aa", "aa"] * 20
    X = pd.DataFrame({0: genes, 1: 7.0, 2: np.linspace(0, 1, 60)})
    features = fitted(dataset_of(X, genes, folds=0), tmp_path)
    model = qhead.load(save_run(candidates("logistic"), features, tmp_path / "model"))
    for rows in (X, X.to_numpy()):
        assert model.predict(rows)["prediction"].tolist() == genes


@pytest.mark.parametrize("threshold", ["0", "0.999", "1", "tuned"])
def test_a_threshold_decides_the_second_class(folder, runs, threshold):
    result = predict(folder, runs.parents[1] / "points.csv", "--threshold", threshold)
    table = pd.read_csv(io.StringIO(result.stdout))
    tuned = qhead.load(folder).description.tuned_threshold
    cut = tuned if threshold == "tuned" else float(threshold)
    assert (table["prediction"] == "right").tolist() == (table.iloc[:, 2] > cut).tolist()


@pytest.mark.parametrize("threshold", ["1.5", "nan", "best"])
def test_a_bad_threshold_leaves_the_output_alone(folder, runs, tmp_path, threshold):
    output = tmp_path / "out.csv"
    output.write_text("earlier")
    with pytest.raises(QheadError, match="from 0 to 1, or tuned"):
        predict(folder, runs.parents[1] / "points.csv", "-o", output, "--threshold", threshold)
    assert output.read_text() == "earlier"


def test_the_input_is_never_the_output(folder, runs):
    table = runs.parents[1] / "points.csv"
    with pytest.raises(QheadError, match="the input itself"):
        predict(folder, table, "-o", table)


def test_a_model_runs_on_a_plugins_simulator_with_shots(folder, tmp_path):
    pd.DataFrame(POINTS, columns=["x", "y"]).to_csv(tmp_path / "new.csv", index=False)
    result = predict(folder, tmp_path / "new.csv", "--backend", "qulacs.simulator", "--shots", 4000)
    sampled = pd.read_csv(io.StringIO(result.stdout))["p_right"]
    exact = qhead.load(folder).predict(POINTS)["p_right"]
    assert 1e-5 < (sampled - exact).abs().max() < 0.1


def test_a_backend_needs_a_circuit(runs):
    with pytest.raises(QheadError, match="logistic has no circuit"):
        qhead.load(runs / "logistic/0/points", shots=100)


def test_a_model_opens_without_the_plugin_that_trained_it(folder, tmp_path):
    moved = shutil.copytree(folder, tmp_path / "moved")
    description = moved / "model.json"
    description.write_text(description.read_text().replace('"fast"', '"vendor.device"'))
    with pytest.raises(QheadError, match=r"vendor\.device, which is not installed.*backend fast"):
        qhead.load(moved)
    pd.testing.assert_frame_equal(
        qhead.load(moved, backend="fast").predict(POINTS), qhead.load(folder).predict(POINTS)
    )
    for command in ("export", "draw"):
        there, here = (CliRunner().invoke(app, [command, str(path)]) for path in (moved, folder))
        assert there.exit_code == 0 and there.stdout == here.stdout
