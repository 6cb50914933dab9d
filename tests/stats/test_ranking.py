"""Scores over several data sets together, and the claims that rest on them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy import stats

from qhead.stats.intervals import difference, estimate, pooled
from qhead.stats.scores import Scored
from qhead_papers.benchmark import paper
from qhead_papers.benchmark.corpora import TABLES
from reports import ROOT
from simulated_study import pairs, run_stage, table, write_study

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("in_a_scratch_study")]


def distinct(names, rows=400):
    one = pairs({"train": 60, "validation": 50, "test": rows})
    return {
        name: replace(one, rows=one.rows.assign(input_0=one.rows["input_0"] + name))
        for name in names
    }


def accuracy_of(is_right, seeded=False):
    """From `(seeds, rows)`."""
    labels = np.arange(is_right.shape[1]) % 2
    runs = [Scored(labels, np.eye(2)[labels ^ ~own]) for own in is_right]
    return estimate(runs, "accuracy", np.arange(len(labels)), seeded=seeded)


def test_two_rules_have_the_interval_of_a_stratified_sample():
    random, sizes = np.random.default_rng(0), (60, 200, 90)
    ours, theirs = ([random.random((1, rows)) < p for rows in sizes] for p in (0.8, 0.7))
    found = difference(*(pooled(list(map(accuracy_of, own))) for own in (ours, theirs)))
    leads = [a[0].astype(int) - b[0] for a, b in zip(ours, theirs, strict=True)]
    assert found.value == pytest.approx(np.mean([own.mean() for own in leads]))
    assert found.se == pytest.approx(np.linalg.norm(list(map(stats.sem, leads))) / 3, rel=0.01)


def test_the_interval_holds_the_truth_when_seeds_and_rows_both_vary():
    random, held = np.random.default_rng(1), 0
    levels = np.linspace(0.6, 0.9, 7)
    for _ in range(200):
        ours, theirs = [], []
        for level in levels:
            hardness = random.random(60)
            skills = level + 0.03 + random.uniform(-0.06, 0.06, (5, 1))
            ours.append(accuracy_of(hardness < skills, seeded=True))
            theirs.append(accuracy_of(random.random((1, 60)) < level))
        low, high = difference(pooled(ours), pooled(theirs)).bounds(0.05)
        held += low < 0.03 < high
    assert 185 <= held < 200


def test_models_are_ranked_and_a_circuit_meets_the_best_classical_one():
    skills = {"quantum": 1.5, "mlp": 2.5, "logistic": 0.5}
    blocks = {"rivals": {"mlp": {"kind": "mlp"}}, "rules": ["logistic"]}
    write_study(distinct("abc"), lambda model, _: skills[model], **blocks)
    run_stage("stats")
    ranking, means = table("overall").set_index("model"), table("means")
    expected = means.query("metric == 'accuracy'").groupby("model")["mean"].mean()
    assert ranking["rank"].to_dict() == {"mlp": 1, "quantum": 2, "logistic": 3}
    assert ranking["mean"].to_dict() == pytest.approx(expected.to_dict(), abs=1e-5)
    ours = ranking.loc["quantum"]
    assert ours["best"] == "mlp"
    assert ours["lead_low"] < expected["quantum"] - expected["mlp"] < ours["lead_high"] < 0


@pytest.mark.parametrize(
    ("mlp", "unconverged", "note"),
    [({}, [], ""), ({}, ["mlp"], "mlp was still"), ({"datasets": ["a"]}, [], "mlp has no score")],
)
def test_a_lead_stands_only_over_every_classical_model_at_its_best(mlp, unconverged, note):
    blocks = {"rivals": {"mlp": {"kind": "mlp", **mlp}}, "rules": ["logistic"]}
    write_study(
        distinct("abc"), lambda model, _: 1 + (model == "quantum"), 0.3, unconverged, **blocks
    )
    run_stage("stats")
    first = table("overall").astype(object).fillna("").iloc[0]
    assert (first["model"], first["note"][: len(note) or None]) == ("quantum", note)


def test_data_sets_that_share_test_rows_are_not_taken_together():
    same = pairs()
    relabelled = {name: replace(same, rows=same.rows.assign(**{name: 1})) for name in "abc"}
    relabelled["c"].rows["label"] = 1 - same.rows["label"]
    write_study(relabelled, rules=["logistic"])
    run_stage("stats")
    with pytest.raises(FileNotFoundError):
        table("overall")


def benchmark(skills, unconverged=(), change=lambda params: None):
    """The published study's params.yaml, over made-up answers."""
    params = yaml.safe_load((ROOT / "studies/benchmark/params.yaml").read_text())
    kernel = {"kind": "fidelity_kernel", "circuit": {"qubits": 2}}
    rivals = {model: kernel if model in paper.QUANTUM else {"kind": "svm"} for model in paper.GRIDS}
    blocks = {"model": None, "rivals": rivals, "unconverged": unconverged}
    write_study(distinct(TABLES), lambda model, _: skills.get(model, 1), noise=0.05, **blocks)
    change(params)
    Path("params.yaml").write_text(yaml.safe_dump(params))
    run_stage("stats")
    return table("claims")["verdict"].tolist()


@pytest.mark.parametrize(
    ("skills", "verdicts"),
    [
        ({}, ["supported", "supported"]),
        ({"iqp_kernel": 1.5}, ["not supported", "supported"]),
        ({"svm": 2, "separable_variational": 0.5}, ["supported", "not supported"]),
    ],
)
def test_the_benchmarks_claims_can_go_either_way(skills, verdicts):
    assert benchmark(skills) == verdicts


@pytest.mark.parametrize(
    ("change", "verdicts"),
    [
        (lambda p: p["train"].update(epochs=3), ["not tested"] * 2),
        (lambda p: p["rivals"]["dressed"].update(epochs=3), ["inconclusive", "not tested"]),
        (lambda p: p["rules"]["svm"].update(C=[1, 2, 3, 4]), ["not tested", "supported"]),
    ],
)
def test_the_benchmarks_claims_need_its_grids_and_its_training(change, verdicts):
    assert benchmark({}, change=change) == verdicts


def test_a_circuit_that_was_still_improving_does_not_prove_the_claims():
    assert benchmark({}, unconverged=["dressed"]) == ["inconclusive"] * 2
