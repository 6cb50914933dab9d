"""The headline, through the in-memory entry point, on runs whose accuracy is planted."""

import csv
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from qhead.analysis.wording import answer, explanation, headline
from qhead.base.errors import QheadError
from qhead.circuits.ansatzes import built_in_circuit
from qhead.models.design import Design
from qhead.stats.analysis import analyse
from qhead.stats.contrasts import Contrast, judge
from qhead.stats.imbalance import has_rare_class
from qhead.stats.intervals import SHARED_TRAINING, Interval
from qhead.stats.runs import Run
from qhead.stats.settings import StatsSettings
from qhead.tables.dataset import Dataset
from qhead.tables.schema import Schema

pytestmark = pytest.mark.filterwarnings("error")

CIRCUIT = built_in_circuit(2, 1, "strongly_entangling", "angle")


def table(test=2000, shares=(0.5, 0.5), folds=0, **columns):
    split = ["train"] * 200 + ["validation"] * 50 + ["train" if folds else "test"] * test
    labels = np.random.default_rng(0).choice(len(shares), len(split), p=shares)
    rows = pd.DataFrame({"split": split, "label": labels, **columns})
    rows["input_0"] = rows.index.astype(float)
    if folds:
        rows["fold"] = rows.index % folds
        rows[[f"validates_{fold}" for fold in range(folds)]] = False
    classes = tuple("abcd"[: len(shares)])
    return Dataset(rows, Schema(kind="numeric", columns=("x",), label="y", classes=classes))


def design(name, **fields):
    if name.startswith("no_circuit"):
        fields = {"kind": "no_circuit", "role": "control", "of": "quantum", **fields}
    elif name.startswith("quantum"):
        fields = {"kind": "hybrid", "role": "circuit", "circuit": CIRCUIT, **fields}
    return Design(**{"name": name, "kind": name, **fields})


def runs(dataset, model, accuracy, *, on="toy", seeds=3, own=0.1, seed_sd=0.0, **fields):
    """The easiest rows are right. A share `own` of them has a difficulty for this model alone."""
    model = design(model) if isinstance(model, str) else model
    labels, split = dataset.rows["label"].to_numpy(), dataset.rows["split"].to_numpy()
    random, classes = np.random.default_rng(list(model.name.encode())), len(dataset.schema.classes)
    shared = np.random.default_rng(1).random(len(labels))
    difficulty = np.where(random.random(len(labels)) < own, random.random(len(labels)), shared)
    tested = (split == "test") | ("fold" in dataset.rows)
    difficulty[tested] = stats.rankdata(difficulty[tested]) / tested.sum()
    for seed, shift in enumerate(np.linspace(-seed_sd, seed_sd, seeds)):
        wrong = difficulty > accuracy + shift
        answers = np.eye(classes)[(labels + wrong) % classes]
        scored = {"test": answers[tested], "validation": answers[split == "validation"]}
        yield Run(model, seed, on, **{"parameters": 100, "probabilities": scored, **fields})


def study(accuracies, dataset=None, unconverged=(), absent=None, settings=None, **shared):
    dataset = dataset or table()
    every = [
        run
        for name, accuracy in accuracies.items()
        for run in runs(dataset, name, accuracy, converged=name not in unconverged, **shared)
    ]
    return analyse({"toy": dataset}, every, settings or StatsSettings(), absent=absent)


def said(row):
    return " ".join([answer(row), *explanation(row)])


@pytest.mark.parametrize(
    ("mlp", "expected", "start"),
    [
        (0.8, "better", "The circuit helped. On toy, quantum has"),
        (0.85, "inconclusive", "This study cannot tell"),
        (0.9, "worse", "The circuit did not help: a classical model did better."),
    ],
)
def test_beating_the_twin_is_not_enough(mlp, expected, start):
    found = study({"quantum": 0.85, "no_circuit": 0.75, "mlp": mlp})
    row = found.verdict
    assert (row["verdict"], row["twin_verdict"], row["best"]) == (expected, "better", "mlp")
    assert (found.summary["headline"], found.summary["verdict"]) == (expected, "better")
    assert found.summary["lead"] == pytest.approx(row["model_mean"] - row["best_mean"], abs=1e-6)
    assert said(row).startswith(start)
    assert ("helped." in headline(found.tables["comparisons"])) == (expected == "better")

    found.write(Path("metrics"))
    with Path("metrics/verdict.csv").open() as file:
        (as_text,) = csv.DictReader(file)
    assert said(as_text) == said(pd.read_csv("metrics/verdict.csv").iloc[0]) == said(row)


def test_the_interval_is_the_paired_t_tests_with_only_its_upper_end_corrected():
    dataset = table(500)
    models = {"quantum": 0.8, "no_circuit": 0.7, "svm": 0.82, "forest": 0.81}
    every = {name: list(runs(dataset, name, own, own=0.3)) for name, own in models.items()}
    row = analyse({"toy": dataset}, chain(*every.values()), StatsSettings()).verdict
    labels = dataset.rows.query("split == 'test'")["label"].to_numpy()
    ours, *theirs = (
        1.0 * (own[0].probabilities["test"].argmax(1) == labels) for own in every.values()
    )
    tests = [stats.ttest_rel(ours, own) for own in theirs]
    assert row["low"] == pytest.approx(min(test.confidence_interval().low for test in tests))
    highs = [test.confidence_interval(1 - 0.05 / 3).high for test in tests]
    assert row["high"] == pytest.approx(min(highs))


def test_the_best_is_named_with_its_features_beside_the_smallest_winner():
    dataset = table(20_000)
    plus = design("no_circuit_plus", of="quantum_plus", features="plus")
    cosine = design("cosine", role="rule", features="cosine")
    every = [
        *runs(dataset, "quantum", 0.76, own=0.02),
        *runs(dataset, "no_circuit", 0.76, own=0.02),
        *runs(dataset, design("quantum_plus", features="plus"), 0.9),
        *runs(dataset, plus, 0.83),
        *runs(dataset, cosine, 0.79, seeds=1, parameters=2),
    ]
    found = analyse({"toy": dataset}, every, StatsSettings())
    row = found.verdict
    assert (row["verdict"], row["twin_verdict"]) == ("worse", "equivalent")
    assert "3 classical models is no_circuit_plus, on other features (plus)" in said(row)
    assert "also loses to cosine, with 2 parameters" in said(row)
    assert "own features the best is no_circuit" in said(row)
    winners = [own["winner"] for own in found.tables["opponents"]]
    assert winners == ["no_circuit_plus", "cosine", None]


def test_a_lead_under_the_margin_is_called_that():
    row = study({"quantum": 0.806, "no_circuit": 0.8}, table(20_000), own=0).verdict
    assert (row["verdict"], row["below_margin"]) == ("better", True)
    assert "less than the 1-point margin" in answer(row) and "helped" not in answer(row)


@pytest.mark.parametrize(
    ("quantum", "unconverged", "expected", "withheld"),
    [
        (0.7, "quantum", "inconclusive", "worse"),
        (0.7, "no_circuit", "worse", None),
        (0.9, "no_circuit", "inconclusive", "better"),
        (0.9, "quantum", "better", None),
    ],
)
def test_nothing_loses_while_it_is_still_improving(quantum, unconverged, expected, withheld):
    found = study({"quantum": quantum, "no_circuit": 0.8}, unconverged=[unconverged])
    row = found.verdict
    assert row["verdict"] == row["twin_verdict"] == found.summary["verdict"] == expected
    assert (row["withheld"], row["unconverged"]) == (withheld, unconverged)
    assert row["needs"] == ("epochs" if withheld else None)
    assert "improving" in said(row)


def test_helping_takes_a_twin_unless_none_can_exist():
    accuracies, absent = {"quantum": 0.9, "mlp": 0.8}, {"toy": {"no_circuit": "it has no layers"}}
    assert study(accuracies).verdict["needs"] == "twin"
    found = study(accuracies, absent=absent)
    assert found.verdict["verdict"] == "better"
    assert found.tables["absent"] == [
        {"dataset": "toy", "model": "no_circuit", "reason": "it has no layers"}
    ]
    assert study({"quantum": 0.9}).verdict is study({"mlp": 0.9, "svm": 0.8}).verdict is None


def test_the_rows_that_it_asks_for_do_settle_it_and_half_as_many_do_not():
    few = table(300)
    models = {"quantum": 0.82, "no_circuit": 0.8}
    every = [run for name, own in models.items() for run in runs(few, name, own, own=0.4)]
    row = analyse({"toy": few}, every, StatsSettings()).verdict
    assert (row["verdict"], row["needs"]) == ("inconclusive", "rows")
    assert f"about {row['rows_needed']:,} test rows" in said(row)

    def repeated(times):
        test = few.rows.query("split == 'test'")
        many = replace(few, rows=pd.concat([few.rows, *[test] * (times - 1)], ignore_index=True))
        many.rows["input_0"] = many.rows.index.astype(float)  # repeats would count once
        copies = [
            replace(run, probabilities={"test": np.tile(run.probabilities["test"], (times, 1))})
            for run in every
        ]
        return analyse({"toy": many}, copies, StatsSettings()).verdict["verdict"]

    times = -(-row["rows_needed"] // 300)
    assert times > 2 and repeated(times) != "inconclusive" == repeated(times // 2)


@pytest.mark.parametrize("params", [{"seed_sd": 0.04}, {"seeds": 1}])
def test_it_asks_for_seeds_where_rows_would_not_help(params):
    row = study({"quantum": 0.84, "no_circuit": 0.8}, table(5000), **params).verdict
    assert (row["verdict"], row["needs"], row["rows_needed"]) == ("inconclusive", "seeds", None)


def test_too_few_rows_of_a_class_give_no_verdict_and_say_how_many_would():
    row = study({"quantum": 1, "no_circuit": 0.3}, table(150, (0.6, 0.39, 0.01))).verdict
    assert "a class has fewer" in row["note"] and row["rows_needed"] > 150


@pytest.mark.parametrize("shares", [(0.9, 0.1), (0.7, 0.25, 0.05)])
def test_a_rare_class_makes_balanced_accuracy_the_metric(shares):
    dataset = table(shares=shares)
    every = [*runs(dataset, "quantum", 0.55), *runs(dataset, "no_circuit", 0.5)]
    commonest = {"test": np.eye(len(shares))[np.zeros(2000, int)]}
    every.append(Run(design("majority", role="rule"), 0, "toy", 1, commonest))
    found = analyse({"toy": dataset}, every, StatsSettings())
    labels = dataset.rows.query("split == 'test'")["label"]
    expected = balanced_accuracy_score(labels, every[0].probabilities["test"].argmax(1))
    assert found.verdict["model_mean"] == pytest.approx(expected)
    (primary,) = (row for row in found.tables["comparisons"] if row["primary"])
    assert primary["metric"] == found.summary["metric"] == "balanced_accuracy"

    row = analyse({"toy": dataset}, every, StatsSettings(metric="accuracy")).verdict
    assert (row["metric"], row["best"], row["verdict"]) == ("accuracy", "majority", "worse")


@pytest.mark.parametrize("metric", ["f1", "macro_f1", "weighted_f1", "auroc"])
def test_any_primary_metric_gives_a_verdict(metric):
    dataset, settings = table(shares=(0.4, 0.3, 0.3)), StatsSettings(metric=metric)
    row = study({"quantum": 0.9, "no_circuit": 0.8}, dataset, settings=settings).verdict
    assert (row["metric"], row["verdict"], row["twin_verdict"]) == (metric, "better", "better")


def test_an_undefined_metric_gives_no_verdict_and_strict_json():
    dataset = table(100)
    dataset.rows.loc[dataset.rows["split"] == "test", "label"] = 0
    settings = StatsSettings(metric="auroc")
    found = study({"quantum": 0.9, "no_circuit": 0.5}, dataset, settings=settings)
    assert (found.verdict["verdict"], found.verdict["needs"]) == ("inconclusive", "rows")
    assert found.summary["lead"] is None and "a class has fewer" in said(found.verdict)
    found.write(Path("metrics"))


def test_a_circuit_that_gives_one_answer_still_loses():
    dataset = table()
    zeros = {"test": np.eye(2)[np.zeros(2000, int)]}
    every = [Run(design("quantum"), seed, "toy", 9, zeros) for seed in range(3)]
    every.append(Run(design("majority", role="rule"), 0, "toy", 1, zeros))
    assert "same answer" in analyse({"toy": dataset}, every, StatsSettings()).verdict["note"]
    every += runs(dataset, "mlp", 0.8)
    assert analyse({"toy": dataset}, every, StatsSettings()).verdict["verdict"] == "worse"


def test_a_class_is_rare_past_four_to_one():
    assert not has_rare_class([0] * 8 + [1] * 2) and has_rare_class([0] * 9 + [1] * 2)
    assert not has_rare_class(np.arange(100) % 20)


def test_nothing_follows_the_order_of_keys_and_settings_can_choose():
    datasets = {"zebra": table(400), "apple": table(300), "mango": table(400)}
    models = [design("quantum_b"), design("quantum_a"), design("quantum_c"), design("mlp")]
    models += [design(f"no_circuit_{own}", of=f"quantum_{own}") for own in "cb"]
    every = [
        run
        for name, dataset in datasets.items()
        for model in models
        for run in runs(dataset, model, 0.8, on=name)
    ]
    first = analyse(datasets, every, StatsSettings())
    second = analyse(dict(reversed(datasets.items())), every[::-1], StatsSettings())
    assert first.summary == second.summary and first.verdict == pytest.approx(second.verdict)
    keys = ("dataset", "model", "twin")
    assert [first.verdict[key] for key in keys] == ["mango", "quantum_b", "no_circuit_b"]

    row = analyse(datasets, every, StatsSettings(dataset="apple", model="quantum_c")).verdict
    assert [row[key] for key in keys] == ["apple", "quantum_c", "no_circuit_c"]
    for key in keys:
        with pytest.raises(QheadError, match=f"stats.{key}: .* mangi"):
            analyse(datasets, every, StatsSettings(**{key: "mangi"}))


def test_cross_validation_tests_every_row_and_widens_for_shared_training_and_groups():
    def twin_row(dataset):
        found = study({"quantum": 0.8, "no_circuit": 0.8}, dataset, own=0.5)
        return found.tables["test_sets"][0], found.tables["comparisons"][0]

    dataset = table(350, folds=5)
    test_set, row = twin_row(dataset)
    assert (test_set["rows"], test_set["groups"], test_set["folds"]) == (600, 600, 5)
    ours, theirs = (
        next(runs(dataset, name, 0.8, own=0.5)).probabilities["test"].argmax(1)
        == dataset.rows["label"]
        for name in ("quantum", "no_circuit")
    )
    assert row["se"] == pytest.approx(stats.sem(1.0 * ours - theirs) * SHARED_TRAINING**0.5)
    assert twin_row(table(350, folds=5, group=np.arange(600) % 40))[0]["groups"] == 40


def test_a_search_is_listed_once_for_all_seeds():
    trials = [
        {"fold": fold, "settings": f"C={C}", "chosen": (10 if fold is None else 1) == C}
        for fold in (0, None)
        for C in (1, 10)
    ]
    tables = study({"svm": 0.8}, trials=trials).tables
    assert [row["fold"] for row in tables["search"]] == [0, 0, None, None]
    assert tables["models"][0]["chosen"] == "C=10"


def test_the_corrected_interval_shows_each_holm_verdict():
    random, seen = np.random.default_rng(0), set()
    for size in random.integers(1, 9, 300):
        found = zip(random.normal(0, 0.008, size), random.uniform(0.001, 0.006, size), strict=True)
        for row in judge([Contrast({}, Interval(*own, 30), "") for own in found], StatsSettings()):
            low, high = row["corrected_low"], row["corrected_high"]
            within = max(-low, high) < 0.01
            shown = {"better": low > 0, "worse": high < 0, "equivalent": within}
            assert shown.get(row["verdict"], not any(shown.values()))
            assert low <= row["low"] and row["high"] <= high
            seen.add(row["verdict"])
    assert len(seen) == 4
