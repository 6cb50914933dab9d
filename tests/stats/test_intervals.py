import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import real_fits
from scipy import stats

from qhead.stats.held_out import linked_groups
from qhead.stats.intervals import Interval, difference, estimate, holm, objection, verdict
from qhead.stats.scores import Scored, always

calibration = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "calibration.py"))
SCENARIOS = {scenario.name: scenario for scenario in calibration["SCENARIOS"]}
TRIALS = 300
# Three standard errors of a simulated rate of 5%.
SLACK = 3 * np.sqrt(0.05 * 0.95 / TRIALS)


def rates(name):
    return calibration["simulate"](SCENARIOS[name], TRIALS)


def model(correct, metric="accuracy", seeded=True, labels=None):
    """From a (seeds, rows) mask of the rows that each run gets right."""
    correct = np.atleast_2d(correct)
    rows = np.arange(correct.shape[1])
    labels = rows % 2 if labels is None else labels
    runs = [Scored(labels, np.eye(2)[np.where(own, labels, 1 - labels)]) for own in correct]
    return estimate(runs, metric, rows, seeded=seeded)


@pytest.mark.parametrize(
    "name",
    [
        "rows dominate",
        "seeds dominate",
        "seeds dominate, against a rule",
        "rows in groups of 4",
        "F1",
        "AUROC",
    ],
)
def test_false_positives_and_coverage_are_as_claimed(name):
    found = rates(name)
    assert 0.95 - SLACK < found["coverage"] < 0.995
    assert found["better"] + found["worse"] < 0.05 + SLACK


def test_the_simulation_exposes_methods_that_ignore_a_source_of_chance():
    assert rates("rows in groups of 4, groups ignored")["coverage"] < 0.95 - SLACK
    assert rates("rows dominate")["welch"] > 0.3


def test_a_planted_lead_is_found():
    found = rates("a lead of 3 points")
    assert found["better"] > 0.75 and found["coverage"] > 0.95 - SLACK


def test_equivalence_is_found_where_true_and_seldom_at_the_margin():
    assert rates("no lead, enough rows")["equivalent"] > 0.9
    assert rates("a lead equal to the margin")["equivalent"] < 0.05


def test_a_fold_that_differs_from_the_rest_widens_the_interval():
    rows = np.arange(500)
    labels, folds = rows % 2, rows % 5
    right, failed = (
        estimate([Scored(labels, np.eye(2)[own])], "accuracy", rows, seeded=False, folds=folds)
        for own in (labels, labels ^ (folds == 0))
    )
    assert difference(right, failed).se == pytest.approx(stats.sem([1, 0, 0, 0, 0]))


def test_real_fits_need_the_allowance_for_shared_training(monkeypatch):
    monkeypatch.setattr(real_fits, "LEARNERS", {"nearest": real_fits.nearest})
    monkeypatch.setattr(real_fits, "PAIRS", [("nearest", "nearest on its mirror")])
    (found,) = real_fits.calibrate(real_fits.Population("small", 100, 400), 0.05)
    assert found["coverage_without_allowance"] < 0.93 < found["coverage"]
    assert found["better"] < 0.05


def test_two_rules_get_the_paired_t_test():
    first, second = np.random.default_rng(0).random((2, 200)) < [[0.8], [0.7]]
    gap = difference(model(first, seeded=False), model(second, seeded=False))
    expected = stats.ttest_rel(first * 1.0, second * 1.0)
    assert gap.p == pytest.approx(expected.pvalue)
    assert gap.bounds(0.05) == pytest.approx(tuple(expected.confidence_interval()))


def test_the_variance_is_that_of_a_two_way_analysis_of_variance():
    random = np.random.default_rng(1)
    seeds, rows = 6, 300
    correct = random.random((seeds, rows)) < random.random(rows) + random.normal(0, 0.1, (seeds, 1))
    by_seed, by_row = correct.mean(axis=1), correct.mean(axis=0)
    residuals = correct - by_seed[:, None] - by_row + correct.mean()
    mean_squares = rows * by_seed.var(ddof=1) + seeds * by_row.var(ddof=1)
    mean_squares -= (residuals**2).sum() / ((seeds - 1) * (rows - 1))
    gap = difference(model(correct), model(np.ones(rows, bool), seeded=False))
    assert gap.se**2 == pytest.approx(mean_squares / (seeds * rows))


@pytest.mark.parametrize(("rows", "expected"), [(100, "inconclusive"), (1000, "equivalent")])
def test_runs_that_agree_on_every_row_still_have_an_interval(rows, expected):
    same = model(np.tile(np.arange(rows) % 5 > 0, (3, 1)))
    gap = difference(same, same)
    assert gap.bounds(0.05)[1] >= 3 / rows  # the rule of three
    assert verdict(gap.value, gap.p, gap.p_equivalence(0.01), 0.05) == expected


def test_no_verdict_rests_on_too_little():
    right, wrong = np.ones((2, 100), bool), np.zeros((2, 100), bool)
    assert objection(model(right), model(wrong)) == ""
    assert objection(model(right), model(wrong[0], seeded=False)) == ""
    assert "one seed" in objection(model(right), model(wrong[0]))
    assert "independent rows" in objection(model(right[:, :12]), model(wrong[:, :12]))
    rare = (np.arange(100) < 3).astype(int)
    assert "a class" in objection(*(model(own, "f1", labels=rare) for own in (right, wrong)))
    collapsed = estimate([always(0, rare, 2)] * 3, "accuracy", np.arange(100), seeded=True)
    assert "same answer" in objection(collapsed, collapsed)


@pytest.mark.parametrize(
    ("value", "se", "expected"),
    [
        (0.03, 0.01, "better"),
        (-0.03, 0.01, "worse"),
        (0.004, 0.001, "better"),
        (0.002, 0.004, "equivalent"),
        (0.003, 0.004, "inconclusive"),
    ],
)
def test_one_interval_decides_the_verdict(value, se, expected):
    gap = Interval(value, se, 1000)
    assert verdict(value, gap.p, gap.p_equivalence(0.01), 0.05) == expected


def test_holm_steps_down_and_counts_untestable_members():
    np.testing.assert_allclose(holm([0.01, 0.04, 0.03, 0.005]), [0.03, 0.06, 0.06, 0.02])
    np.testing.assert_allclose(holm([np.nan, 0.02, 0.6]), [np.nan, 0.06, 1])


def test_rows_are_grouped_by_chains_of_shared_texts():
    pairs = pd.DataFrame([("a", "b"), ("x", "y"), ("c", "B "), ("c", "d"), ("z", "z")])
    assert linked_groups(pairs, "pair").tolist() == [0, 1, 0, 0, 2]
    assert linked_groups(pairs[[0]], "text").tolist() == [0, 1, 2, 2, 3]
    assert linked_groups(pd.DataFrame([1.0, 2.0, 1.0]), "numeric").tolist() == [0, 1, 0]
