"""Sections that do not apply vanish, and the rest still work."""

from dataclasses import replace

import pytest

from reports import Report
from simulated_study import pairs

ALWAYS = {"Scores", "The model under study", "Data"}
COMPARED = {"Differences between models", "Size and cost"}
SEEDED = {"Variation between seeds", "Tests over seeds alone"}
CIRCUIT = {"Learning", "Angles", "Entanglement"}
MLP = {"mlp": {"kind": "mlp"}}


def single(kind, **options):
    rows = pairs(**options)
    table = rows.rows.drop(columns="input_1")
    if kind == "numeric":
        table["input_0"] = table.index.astype(float)
    schema = rows.schema.model_copy(update={"kind": kind, "columns": ("a",)})
    return replace(rows, rows=table, schema=schema)


@pytest.mark.parametrize(
    ("rows", "params", "sections", "words"),
    [
        pytest.param(
            single("text"),
            {"study": {"sample": True}},
            COMPARED | SEEDED | CIRCUIT,
            "(model-labelled)",
            id="sample of single texts",
        ),
        pytest.param(
            single("numeric"), {"seeds": [5]}, COMPARED | CIRCUIT, "one seed cannot", id="one seed"
        ),
        pytest.param(
            pairs(),
            {"rivals": {}, "rules": []},
            CIRCUIT | {"Variation between seeds"},
            "no no_circuit control",
            id="no controls",
        ),
        pytest.param(
            pairs(),
            {"model": None, "rivals": MLP},
            COMPARED | {"Learning", "Variation between seeds"},
            "mlp has",
            id="no circuit",
        ),
        pytest.param(
            pairs(), {"model": None, "rivals": {}}, set(), "the same answer", id="only a rule"
        ),
        pytest.param(
            pairs({"train": 9, "validation": 1, "test": 1}),
            {"skill": lambda *_: 50},
            COMPARED | CIRCUIT | {"Variation between seeds"},
            "cannot tell",
            id="one test row",
        ),
        pytest.param(
            pairs(),
            {"model": {"layers": 60}},
            COMPARED | SEEDED | CIRCUIT,
            "On own, quantum has",
            id="a long circuit",
        ),
    ],
)
def test_a_study_gets_the_sections_that_apply(tmp_path, rows, params, sections, words):
    report = Report(tmp_path, {"own": rows}, **params)
    assert set(report.sections) == ALWAYS | sections
    assert words in report.first_screen.text
    assert "commonest answer" in report.first_screen.text
    assert not {"None", "nan", "nan%"} & {*report.page.text.split(), *report.printed.split()}
    assert ("Frozen encoder" in report.page.text) == (rows.schema.kind != "numeric")
    assert all(plot["data"] for plot in report.page.plots)


def test_the_other_paper_has_its_own_departures(tmp_path):
    report = Report(tmp_path, {"own": single("text")}, study={"paper": "classification"})
    assert "only an excerpt" in report.first_screen.all("aside")[0].text


def test_models_may_be_trained_on_different_data_sets(tmp_path):
    rivals = {
        "narrow": {"kind": "hybrid", "datasets": ["b"], "dressed": True, "circuit": {"qubits": 2}},
        "twin": {"kind": "no_circuit", "of": "narrow"},
        "mlp": {"kind": "mlp", "datasets": ["a"]},
    }
    report = Report(tmp_path, {"a": pairs(), "b": pairs()}, model=None, rivals=rivals)
    assert "On b, narrow has" in report.first_screen.text
    names = [plot["layout"]["yaxis"]["ticktext"] for plot in report.page.figure("Accuracy.").plots]
    assert names == [["mlp", "majority ‡"], ["narrow", "twin", "majority ‡"]]
    assert report.page.figure("Confusion matrix of mlp on a").plots


def test_many_classes_are_summarised(tmp_path):
    rows = pairs(classes=tuple(f"class {index}" for index in range(40)))
    report = Report(tmp_path, {"own": rows}, rivals={})
    assert len(report.page.figure("Sizes and balance").rows) == 21
    cells = report.table("confusion").query("model == 'quantum' and actual != predicted")
    worst = report.page.figure("The commonest mistakes").all("tbody")[0].all("tr")[0]
    assert float(worst.all("td")[2].text) == pytest.approx(cells["rows"].max(), abs=0.05)


def test_shared_rows_are_counted(tmp_path):
    rows = pairs()
    rows.rows.loc[len(rows.rows) - 1, ["input_0", "input_1"]] = ["text 0 1", "text 0 0"]
    report = Report(tmp_path, {"own": rows}, rivals={})
    assert report.page.figure("Overlap").rows == {"train and test": ["2", "1"]}
