"""A report fits its study: what does not apply vanishes, and what undermines it comes first."""

import re

import pytest

from qhead.report import brief
from qhead.report.sections.answer import caveats
from qhead.report.sections.method import paragraph, result_line
from reports import SMALL, Report, drawn, numbers, simulate
from simulated_study import pairs

ALWAYS = {"Scores", "Data", "Method"}
ALL = ALWAYS | {"Differences", "The circuit"}
HYBRID = {"model": {"qubits": 3}, "rivals": {"no_circuit": {"kind": "no_circuit"}}, "rules": []}
NO_CIRCUIT = {"rivals": {"mlp": {"kind": "mlp"}}, "rules": ["majority"]}
KERNEL = SMALL | {"model": {"kind": "fidelity_kernel", "qubits": 6, "layers": 0}}
CASES = {
    "sample": (pairs, HYBRID | {"study": {"sample": True}}, {}, ALL, "(model-labelled)"),
    "one seed": (numbers, SMALL, {"seeds": 1}, ALL, "one seed cannot"),
    "no opponent": (pairs, HYBRID | {"rivals": {}}, {}, ALL - {"Differences"}, "does not test"),
    "no circuit": (numbers, NO_CIRCUIT, {}, ALL - {"The circuit"}, "the best is mlp"),
    "only a rule": (pairs, NO_CIRCUIT | {"rivals": {}}, {}, ALWAYS, "the same answer"),
    "a kernel": (numbers, KERNEL, {}, ALL, "quantum has"),
    "a long circuit": (pairs, HYBRID | {"model": {"layers": 30}}, {}, ALL, "quantum has"),
    "unconverged": (numbers, SMALL, {"capped": ["separable"]}, ALL, "separable were still"),
    "no control": (
        *(numbers, SMALL, {"absent": {"rows": {"frozen": "The circuit has no angles."}}}),
        *(ALL, "frozen was left out: the circuit has no angles."),
    ),
    "an undefined metric": (
        lambda: pairs({"train": 9, "validation": 2, "test": 1}),
        *(HYBRID | {"stats": {"metric": "auroc"}}, {}, ALL - {"Differences"}, "cannot tell"),
    ),
    "one test row": (
        *(lambda: pairs({"train": 9, "validation": 1, "test": 1}), HYBRID, {}),
        *(ALL, "cannot tell"),
    ),
}


@pytest.mark.parametrize(("rows", "params", "keys", "sections", "words"), CASES.values(), ids=CASES)
def test_a_study_gets_the_sections_that_apply(rows, params, keys, sections, words):
    study = simulate({"rows": rows()}, params, **keys)
    report, printed = Report(study), " ".join(brief.text(study).split())
    assert set(report.sections) == sections
    assert words in repr(report.answer) and words in printed
    assert ("encoder" in report.words) == bool(study.encoders)
    said = [printed, paragraph(study), *(repr(table.rows) for table in report.tables)]
    assert not re.search(r"\b(None|nan)\b", " ".join(said))
    assert "<svg" in report.svg(report.plots[0])


def test_a_small_table_gets_a_short_report(small):
    report = Report(small)
    assert len(report.sections) == 5 and len(report.plots) == 4
    assert not re.search("Shapiro|Welch|Pearson|paper", report.words)


def test_the_first_screen_has_the_verdict_and_the_best_classical_model(small):
    report, verdict = Report(small), small.verdict
    finding, evidence, *_, figure, _ = report.answer
    assert finding.text == "The circuit did not help: a classical model did better."
    assert f"is svm, with {small.score('rows', 'svm')['mean']:.2%}" in evidence.text
    assert report.answer[-1].meanings["svm:"].startswith("a support vector machine")
    (plot,) = figure.plots
    assert list(plot.y[:2]) == ["best of 6", "svm"]
    assert drawn(plot, "decides the verdict") == [(100 * verdict["difference"], 0)]
    line = next(x for key, (x, _) in plot.series.items() if key.line)
    assert line[:2] == [100 * verdict["low"], 100 * verdict["high"]]
    assert f"{100 * verdict['low']:+.2f} to {100 * verdict['high']:+.2f}; worse" in result_line(
        small
    )


def test_the_terminal_and_a_notebook_say_the_same(small, markup):
    score = small.score("rows", "svm")
    mean, low, high = (f"{100 * score[key]:.2f}" for key in ("mean", "full_low", "full_high"))
    assert ["svm", mean, low, "to", high] in (s.split()[:5] for s in brief.text(small).split("\n"))
    for said in (brief.text(small), brief.html(small)):
        assert "did not help" in said and mean in said and "sees only" in " ".join(said.split())
    assert not re.search("<(script|style|svg)", brief.html(markup))


def test_the_method_is_that_of_the_run(small):
    assert "5-fold cross-validation" in paragraph(small) and "3 seeds" in paragraph(small)
    assert "takes 4 inputs and there are 6 features" in paragraph(small)
    assert "9 for svm" in paragraph(small)
    chosen = small["search"].first(model="svm", fold=None, chosen=True)["settings"]
    assert (
        Report(small).table("Settings searched")["svm"][0] == f"chose {chosen} as did 5 of 5 folds"
    )

    train = {"learning_rate": 0.02, "epochs": 7, "batch_size": 16}
    params = HYBRID | {"train": train, "model": {"qubits": 3, "shots": 500}}
    held_out = paragraph(simulate({"rows": pairs()}, params, seeds=2))
    for fact in ("400 held-out", "rate of 0.02", "of 16 rows", "7 epochs", "500 shots", "2 seeds"):
        assert fact in held_out
    assert not re.search("fold|principal|candidates", held_out)


def test_rare_classes_change_the_metric_throughout():
    rows = numbers(1200)
    rows.rows["label"] = (rows.rows.index % 10 == 0).astype(int)
    study = simulate({"rows": rows})
    report = Report(study)
    score = study.score("rows", "mlp", "balanced_accuracy")["mean"]
    assert report.table("Scores on rows")["mlp"][0] == f"{100 * score:.2f}"
    assert report.plot("Scores on").x.title == "balanced accuracy"
    assert report.plot("Lead of").x.title == "points of balanced accuracy"


def test_a_column_that_gives_the_label_away_comes_first():
    rows = numbers()
    rows.rows["input_2"] = rows.rows["label"].astype(float)
    assert "“c” nearly gives the label away" in next(caveats(simulate({"rows": rows})))


def test_what_a_model_never_saw_is_said_at_once():
    rows = numbers(folds=0)
    rows.unused["when"], rows.dropped["blank label"] = "dates or times", 4
    rivals = {kind: {"kind": kind, "max_rows": 100} for kind in ("svm", "forest")}
    said = " ".join(caveats(simulate({"rows": rows}, SMALL | {"rivals": rivals, "rules": []})))
    assert "1 column: “when” (dates or times). The study leaves out 4 rows: blank label" in said
    assert "sample of 100 training rows went to svm, where other models had 280." in said
    assert "sample of" not in " ".join(caveats(simulate({"rows": rows})))


def test_shared_rows_are_counted():
    rows = pairs()
    rows.rows.loc[len(rows.rows) - 1, ["input_0", "input_1"]] = ["text 0 1", "text 0 0"]
    report = Report(simulate({"own": rows}, HYBRID))
    assert report.table("Overlap") == {"train and test": ["2", "1"]}
    assert "share 1 whole input" in repr(report.answer)


def test_models_may_be_trained_on_different_data_sets():
    rivals = {
        "narrow": {"kind": "hybrid", "datasets": ["b"], "circuit": {"qubits": 2}},
        "twin": {"kind": "no_circuit", "of": "narrow"},
        "mlp": {"kind": "mlp", "datasets": ["a"]},
    }
    report = Report(simulate({"a": pairs(), "b": pairs()}, NO_CIRCUIT | {"rivals": rivals}))
    assert "On b, narrow has" in repr(report.answer)
    assert [set(report.plot(f"Scores on {name}").y) for name in "ab"] == [
        {"mlp"},
        {"narrow", "twin"},
    ]
    assert report.table("Confusion matrix of mlp on a")


def test_many_classes_are_summarised():
    study = simulate({"own": pairs(classes=tuple(f"class {n}" for n in range(40)))}, HYBRID)
    report = Report(study)
    assert len(report.table("Sizes and balance")) == 21
    cells = study["confusion"].where(model="quantum")
    worst = max(cell["rows"] for cell in cells if cell["actual"] != cell["predicted"])
    (table,) = (table for table in report.tables if "mistakes" in table.title)
    assert float(table.cells[0][2].text) == pytest.approx(worst, abs=0.05)


def test_a_verdict_that_differs_elsewhere_is_said_at_once():
    def skill(model, dataset):
        return 4 if (model == "quantum") == (dataset == "a") else 1

    study = simulate({"a": pairs(), "b": pairs()}, HYBRID, skill)
    assert "The verdict differs from one data set to another: 1 better, 1 worse." in caveats(study)


def test_many_data_sets_get_a_row_each():
    rows = pairs()
    study = simulate(dict.fromkeys("abcdefg", rows), HYBRID)
    report = Report(study)
    assert list(report.plot("Lead of quantum over").y) == list("abcdefg")
    score = study.score("g", "quantum")["mean"]
    assert report.table("Scores on every")["g accuracy"][0] == f"{100 * score:.2f}"
    assert len(report.plots) == 5 and not any(own.title.endswith(" g") for own in report.tables)


def test_a_withheld_verdict_is_explained_beside_its_interval():
    study = simulate(
        {"rows": numbers()}, skill=lambda m, _: 1 + 2 * (m == "svm"), capped=["quantum"]
    )
    assert study.verdict["high"] < 0 and study.verdict["verdict"] == "inconclusive"
    assert "none is given, because quantum was still improving" in Report(study).figures[0].caption
