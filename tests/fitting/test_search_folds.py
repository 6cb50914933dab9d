"""Settings chosen by cross-validation, and a final fit on every training row."""

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

import qhead
from qhead.base.errors import QheadError
from qhead.features.partitions import featurise
from qhead.features.settings import FeatureSettings
from qhead.features.tables import embedded_rows
from qhead.fitting.partitions import Partitions
from qhead.fitting.runs import fit_runs
from qhead.fitting.search import choose
from qhead.tables.memory import dataset_of
from toys import candidates

X, Y = make_moons(200, noise=0.3, random_state=0)
GRID = {"C": [0.1, 1, 10], "gamma": [0.1, 1, 30]}


def partitions(dataset):
    rows = embedded_rows(dataset, None)
    return Partitions.of_arrays(featurise("columns", dataset, rows, FeatureSettings(), None)[1])


def test_it_is_scikit_learns_grid_search():
    dataset = dataset_of(X, Y, test=0.25, search_folds=5)
    rows = partitions(dataset)
    (run,) = fit_runs(candidates("svm", GRID | {"scaling": "as_given"}), [0], "toy", {"pca": rows})
    fold = dataset.rows.query("split == 'train'")["search_fold"].to_numpy()
    splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(5)]
    search = GridSearchCV(SVC(), GRID, cv=splits).fit(*rows.final["train"])

    trials = run.trials["final"]
    scores = [trial.validation_accuracy for trial in trials]
    np.testing.assert_allclose(scores, search.cv_results_["mean_test_score"], atol=1e-9)
    assert [trial.validation_accuracy for trial in trials if trial.chosen] == [max(scores)]
    options = run.saved.description.design.options
    refitted = SVC(C=options["C"], gamma=options["gamma"]).fit(*rows.final["train"])
    assert len(rows.final["train"].labels) == 150
    assert list(run.probabilities) == ["test"]
    answers = refitted.predict(rows.final["test"].features)
    np.testing.assert_array_equal(run.probabilities["test"].argmax(axis=1), answers)


def test_no_search_holds_a_row_that_tests_it_and_groups_stay_together():
    dataset = dataset_of(X, Y, groups=np.arange(200) // 4, folds=3, search_folds=4)
    members, groups = dataset.partitions(), dataset.rows["group"]
    assert len(members) == 4 * (1 + 4)
    for outer in ("final", "fold_0", "fold_1", "fold_2"):
        assert "validation" not in members[outer]
        inner = [members[f"{outer}/search_{fold}"] for fold in range(4)]
        judged = np.concatenate([own["validation"] for own in inner])
        assert sorted(judged) == list(members[outer]["train"])
        for own in inner:
            assert sorted([*own["train"], *own["validation"]]) == sorted(judged)
            assert set(groups[own["train"]]).isdisjoint(groups[own["validation"]])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"search_folds": 1}, "2 or more"),
        ({"search_folds": 3, "validation": 0.2}, "one of them"),
        ({"search_folds": 20, "test": 0.2, "groups": np.arange(200) % 10}, "fill only 8 folds"),
    ],
)
def test_what_cannot_be_meant_is_refused(keys, message):
    with pytest.raises(QheadError, match=message):
        dataset_of(X, Y, **keys)


@pytest.mark.parametrize(
    ("kind", "block", "sizes"),
    [
        ("boosting", {"max_leaf_nodes": 3, "min_samples_leaf": 2}, (126, 24)),
        ("mlp", {"epochs": 1}, (126, 24)),
        ("mlp", {"epochs": 1, "stop_on": "training"}, (150, 0)),
        ("logistic", {"C": 1}, (150, 0)),
    ],
)
def test_a_model_that_stops_early_keeps_rows_to_stop_on(kind, block, sizes):
    rows = partitions(dataset_of(X, Y, test=0.25, search_folds=2))
    task = choose(candidates(kind, block), {"pca": rows})["final"].task
    assert (len(task.train.labels), len(task.validation.labels)) == sizes


def test_every_default_model_trains_with_no_validation_rows(tmp_path, capsys):
    quick = {"learning_rate": 0.05, "epochs": 8, "scaling": "angles", "starts": 2, "layers": 2}
    trees = {
        "forest": {"kind": "forest", "n_estimators": 10},
        "boosting": {"kind": "boosting", "max_iter": 10},
    }
    result = qhead.compare(X, Y, baselines=trees, test=0.3, search_folds=2, seeds=2, **quick)
    assert result.scores["accuracy"].drop("majority").min() > 0.6
    assert result.tables["runs"]["validation_accuracy"].isna().all()
    page = result.report(tmp_path).read_text()
    assert "2-fold cross-validation on the training rows" in page
    result.publish(tmp_path / "published")
    assert "seed 0, the first of 2" in capsys.readouterr().out
    with pytest.raises(QheadError, match="no validation rows"):
        qhead.load(tmp_path / "published/models/quantum/data").predict(X, threshold="tuned")
