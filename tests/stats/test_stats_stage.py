import csv
import json
import re
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy import stats
from sklearn.metrics import f1_score

from qhead.analysis.wording import headline, sentence
from qhead.base.errors import QheadError
from qhead.stats.columns import (
    COLUMNS,
    ENTANGLEMENT,
    FURTHER,
    GRADIENT_VARIANCE,
    TRAINING_SCORES,
)
from simulated_study import SPLITS, STAGES, pairs, run_stage, table, write_study

pytestmark = pytest.mark.filterwarnings("error")

RIVALS = {kind: {"kind": kind} for kind in ("no_circuit", "separable", "frozen", "mlp")}
QQP = {**SPLITS, "qqp_large": 3000, "paws": 100, "paws_test": 200}


def analyse(datasets, **params):
    write_study(datasets, **{"rivals": RIVALS, "rules": ["majority", "logistic"], **params})
    run_stage("stats")
    for name, columns in COLUMNS.items():
        assert tuple(table(name).columns) == columns
    return json.loads(Path("metrics/summary.json").read_text(), parse_constant=pytest.fail)


def said():
    """The headline, which must not depend on how the table is read."""
    with Path("metrics/comparisons.csv").open() as file:
        text = headline(csv.DictReader(file))
    assert text == headline(table("comparisons").to_dict("records"))
    return text


def test_a_study_with_further_test_sets():
    datasets = {"mrpc": pairs(), "qqp": pairs(QQP)}
    summary = analyse(datasets, skill=lambda model, _: 2 if model == "quantum" else 1.5)

    runs = table("runs").set_index(["dataset", "model", "seed"]).sort_index()
    assert len(runs) == 5 * (5 * 3 + 2)
    answers = load_file("data/runs/mlp/1/qqp/probabilities.safetensors")
    rows = datasets["qqp"].rows
    for split, column in (("qqp_large", "f1"), ("validation", "validation_f1")):
        expected = f1_score(rows["label"][rows["split"] == split], answers[split].argmax(axis=1))
        assert runs.loc[("qqp_large", "mlp", 1), column] == pytest.approx(expected, abs=1e-6)
    assert set(runs.query("one_class").index.get_level_values("model")) == {"majority"}
    entanglement = table("entanglement").query("dataset == 'qqp' and model == 'quantum'")
    quantum = runs.loc["paws", "quantum"]
    assert quantum["angles_moved"].tolist() == entanglement["angles_moved"].tolist()
    within = table("correlations").query("dataset == 'paws' and model == 'quantum'")
    expected = stats.pearsonr(entanglement["q_rows_after"], quantum["accuracy"]).statistic
    assert within.set_index("inputs")["r"]["rows"] == pytest.approx(expected, abs=1e-4)

    comparisons = table("comparisons")
    (primary,) = comparisons.query("primary").itertuples()
    assert primary[1:6] == ("qqp_large", "accuracy", "quantum", "no_circuit", "better")
    families = comparisons.query("dataset == 'qqp_large' and metric == 'accuracy'")
    sizes = {"primary": 1, "controls": 2, "baselines": 1, "rules": 2}
    assert dict(zip(families["family"], families["family_size"], strict=True)) == sizes
    assert (comparisons["p_holm"] > comparisons["p"]).any()
    assert len(table("pairwise")) == 2 * 2 * 10

    assert summary["headline"] == summary["verdict"] == "better"
    assert summary["difference"] == pytest.approx(primary.difference, abs=1e-6)
    assert summary["commonest_accuracy"] == pytest.approx(2 / 3, abs=1e-3)
    assert said().startswith("The circuit helped. On qqp_large, quantum has")

    curve = table("headline_curve")
    assert set(curve["dataset"]) == {"qqp"} and curve["seeds"].tolist() == [3, 3, 2, 1]
    assert curve["train_loss"].tolist() == [0.1, 0.1, 0.15, 0.2]
    totals = table("confusion").query("model == 'mlp'").groupby("dataset")["rows"].sum()
    sizes = table("test_sets").set_index("dataset")["rows"]
    assert totals.to_dict() == pytest.approx(sizes.to_dict(), abs=0.05)
    assert table("claims").empty and table("paper").empty


def test_the_commonest_answer_is_shown_without_a_majority_model():
    analyse({"toy": pairs()})
    means = table("means").query("model == 'majority'").set_index("metric")["mean"]
    analyse({"toy": pairs()}, rules=[])
    beside = table("means").query("model == 'quantum'").set_index("metric")
    assert beside["commonest"].to_dict() == means.to_dict()
    assert beside["always_positive"]["recall"] == 1


def test_a_removed_seed_or_model_is_left_out_and_the_bytes_repeat():
    analyse({"toy": pairs()})
    analyse({"toy": pairs()}, seeds=[0, 2], rivals={"no_circuit": {"kind": "no_circuit"}}, rules=[])
    assert Path("data/runs/mlp/1").is_dir()
    found = table("runs")[["model", "seed"]].to_numpy().tolist()
    assert found == [["quantum", 0], ["quantum", 2], ["no_circuit", 0], ["no_circuit", 2]]

    first = {path: path.read_bytes() for path in Path("metrics").iterdir()}
    script = "import stats, sys; stats.main(); sys.exit('torch' in sys.modules)"
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(STAGES)!r}); {script}"]
    subprocess.run(command, check=True)
    assert first == {path: path.read_bytes() for path in Path("metrics").iterdir()}


def test_each_control_meets_its_own_circuit():
    rivals = {
        "wide": {"kind": "hybrid", "circuit": {"qubits": 4}, "datasets": ["second"]},
        "wide_twin": {"kind": "no_circuit", "of": "wide"},
    }
    analyse({"first": pairs(), "second": pairs()}, rivals=rivals, rules=[])
    rows = table("comparisons").query("metric == 'accuracy'")
    assert rows[["dataset", "model", "against", "family"]].to_numpy().tolist() == [
        ["second", "wide", "wide_twin", "primary"],
        ["second", "quantum", "wide", "circuits"],
    ]


def test_further_splits_of_one_name_stay_apart():
    large = {**SPLITS, "qqp_large": 50}
    analyse({"few": pairs(large), "many": pairs(large)})
    test_sets = table("test_sets").set_index("dataset")["primary"].to_dict()
    assert test_sets == {"few": 0, "few/qqp_large": 1, "many": 0, "many/qqp_large": 0}


def test_searches_absent_controls_and_convergence_come_from_the_run_folders():
    rivals = {**RIVALS, "mlp": {"kind": "mlp", "learning_rate": [0.1, 0.01]}}
    model = {"qubits": 2, "layers": 0}
    analyse({"toy": pairs()}, model=model, rivals=rivals, rules=[], unconverged=["mlp"])
    search = table("search")
    assert search["settings"].tolist() == ["learning_rate=0.1", "learning_rate=0.01"]
    assert search["fold"].isna().all() and search["chosen"].tolist() == [True, False]
    mlp = table("models").set_index("model").loc["mlp"]
    assert (mlp["chosen"], mlp["unconverged"]) == ("learning_rate=0.1", 3)
    assert table("absent")["model"].tolist() == ["separable", "frozen"]


def test_a_study_without_controls_says_so():
    summary = analyse({"toy": pairs()}, rivals={}, rules=[])
    assert summary["verdict"] is summary["difference"] is None and summary["toy_accuracy"] > 0.7
    assert "does not test" in said()


def test_without_a_circuit_a_seeded_model_is_under_study():
    analyse({"toy": pairs()}, model=None, rivals={"mlp": {"kind": "mlp"}})
    assert table("models").query("under_study")["model"].tolist() == ["mlp"]
    assert set(table("comparisons")["against"]) == {"majority", "logistic"}


def test_many_classes_with_awkward_names():
    classes = ("=cmd", "NA", "c", "d")
    summary = analyse({"toy": pairs(classes=classes)}, skill=lambda m, _: 1 + (m != "quantum"))
    assert summary["verdict"] == "worse" and "did not help" in said()
    assert ",'=cmd,NA," in Path("metrics/confusion.csv").read_text()
    assert table("means")["always_positive"].isna().all()


@pytest.mark.parametrize(
    ("rows", "params", "because"),
    [
        (400, {"seeds": [7]}, "one seed"),
        (6, {}, "fewer than 20"),
        (1, {}, "inconclusive, because"),
    ],
)
def test_a_large_lead_on_too_little_is_inconclusive(rows, params, because):
    datasets = {"toy": pairs({**SPLITS, "test": rows})}
    summary = analyse(datasets, skill=lambda model, _: 9 * (model == "quantum"), **params)
    assert summary["verdict"] == "inconclusive" and summary["log10_p"] is None
    assert because in said()
    assert set(table("comparisons")["verdict"]) == {"inconclusive"}


def test_runs_that_never_differ_are_equivalent_on_enough_rows():
    summary = analyse({"toy": pairs({**SPLITS, "test": 1000})}, noise=0, seeds=[0, 1])
    assert summary["verdict"] == "equivalent" and summary["low"] < 0 < summary["high"]
    assert said().endswith("equivalent within the 1-point margin.")


def test_runs_scored_on_other_rows_are_refused():
    write_study({"toy": pairs()})
    pairs({**SPLITS, "test": 30}).save(Path("data/splits/toy"))
    with pytest.raises(QheadError, match="quantum, seed 0, was scored on other rows"):
        run_stage("stats")


@pytest.mark.parametrize(
    ("verdict", "low", "high", "ending"),
    [
        ("better", 0.001, 0.005, "a is better, by less than the 1-point margin."),
        ("worse", -0.03, -0.01, "a is worse."),
        ("inconclusive", 0.001, 0.03, "once corrected for 7 comparisons."),
        ("inconclusive", -0.001, 0.03, "holds zero and reaches past the 1-point margin."),
    ],
)
def test_a_sentence_explains_its_verdict(verdict, low, high, ending):
    row = {"dataset": "d", "metric": "f1", "model": "a", "against": "b", "note": np.nan}
    row |= {"model_mean": 0.5, "against_mean": 0.5, "difference": -1e-9, "family_size": 7}
    text = sentence(
        row | {"verdict": verdict, "low": low, "high": high, "margin": 0.01, "alpha": 0.05}
    )
    assert text.startswith("On d, a has 50.00% F1 and b 50.00%, a difference of +0.00 points (95% ")
    assert text.endswith(ending)


def test_the_docs_name_every_column():
    page = (STAGES.parent / "docs" / "results.md").read_text()
    common = page[page.index("## Result files") : page.index("`summary.json` is")]
    measures = {
        "entanglement": ENTANGLEMENT,
        "gradient_variance": GRADIENT_VARIANCE,
        "training_scores": TRAINING_SCORES,
    }
    for name, columns in (COLUMNS | FURTHER | measures).items():
        (row,) = re.findall(rf"^\|[^|]*`{name}.csv`.*", page, flags=re.MULTILINE)
        named = re.findall("`(.+?)`", common + row)
        assert [own for own in columns if not any(fnmatch(own, each) for each in named)] == [], name


def test_the_interval_of_a_score_stays_within_its_range():
    analyse({"own": pairs()}, seeds=[0, 1], skill=lambda *_: 4, noise=1)
    means = table("means").query("metric == 'accuracy' and seeds == 2")
    uncut = means["mean"] + stats.t.ppf(0.975, 1) * means["sd"] / 2**0.5
    assert (uncut > 1).any()
    np.testing.assert_allclose(means["high"], uncut.clip(upper=1), atol=1e-5)
