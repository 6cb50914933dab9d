import pytest
from sklearn.datasets import load_iris
from typer.testing import CliRunner

from qhead.base.errors import QheadError
from qhead.cli.main import app
from qhead.study.params import read_params


def init(*arguments):
    return CliRunner().invoke(app, ["init", *map(str, arguments)], catch_exceptions=False).output


@pytest.fixture
def table(tmp_path):
    rows = [f"remark number {row} on the matter;{'yes' if row % 2 else 'no'}" for row in range(40)]
    path = tmp_path / "2026 données.csv"
    path.write_text("\n".join(["# note: {{ x }};ok?", *rows]), encoding="utf-8")
    return path


def test_awkward_names_survive_into_the_parameters(tmp_path, table):
    assert "Label: ok?" in init(tmp_path, "--data", table)
    params = read_params(tmp_path / "params.yaml")
    source = params.data["rows"]
    assert (source.text, source.label, source.positive) == (("# note: {{ x }}",), "ok?", "yes")
    assert (tmp_path / source.file).read_bytes() == table.read_bytes()
    assert params.rules == {"majority": {}, "logistic": {}, "svm": {}}


@pytest.mark.parametrize("name", ["params.yaml", "data", ".git"])
def test_nothing_is_overwritten(tmp_path, table, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(QheadError, match=f"already has {name}"):
        init(tmp_path, "--data", table)
    assert {path.name for path in tmp_path.iterdir()} == {name, table.name}
    assert (tmp_path / name).read_text() == "mine"


def test_a_table_that_cannot_be_read_leaves_no_folder(tmp_path, table):
    with pytest.raises(QheadError, match="verdict"):
        init(tmp_path / "study", "--data", table, "--label", "verdict")
    assert not (tmp_path / "study").exists()


def test_the_label_in_other_words_is_no_input(tmp_path):
    iris = load_iris(as_frame=True)
    flowers = iris.frame.assign(species=iris.target_names[iris.target])
    flowers.to_csv(tmp_path / "iris.csv", index=False)
    printed = init(tmp_path / "study", "--data", tmp_path / "iris.csv", "--label", "species")
    source = read_params(tmp_path / "study/params.yaml").data["iris"]
    assert source.numeric == tuple(iris.feature_names)
    assert "target" in printed


def test_numbers_can_be_chosen_over_a_column_of_notes(tmp_path):
    rows = [f"{row / 7},seen on day {row} of the trip,{row % 2}" for row in range(40)]
    (tmp_path / "t.csv").write_text("\n".join(["mass,notes,label", *rows]))
    printed = init(tmp_path / "study", "--data", tmp_path / "t.csv", "--numeric", "mass")
    assert read_params(tmp_path / "study/params.yaml").data["t"].inputs == ("mass",)
    assert "notes" in printed


def test_a_test_file_of_the_same_name_is_copied_beside_the_table(tmp_path):
    for name, rows in (("a", range(60)), ("b", range(60, 90))):
        (tmp_path / name).mkdir()
        lines = [f"{row / 7},{row % 5 / 3},{row % 2}" for row in rows]
        (tmp_path / name / "t.csv").write_text("\n".join(["mass,size,label", *lines]))
    init(tmp_path / "study", "--data", tmp_path / "a/t.csv", "--test", tmp_path / "b/t.csv")
    source = read_params(tmp_path / "study/params.yaml").data["t"]
    copies = [(tmp_path / "study" / file).read_text() for file in source.files]
    assert copies == [(tmp_path / name / "t.csv").read_text() for name in "ab"]
