import numpy as np
import pandas as pd
import pennylane as qml
import pytest
from sklearn.datasets import load_iris
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import qhead
from qhead.base.errors import QheadError

SLOW = dict.fromkeys(("separable", "frozen", "fourier", "mlp", "forest", "boosting"))
QUICK = {"seeds": 2, "n_jobs": 1, "folds": 3}


def turns(inputs, weights):
    qml.AngleEmbedding(inputs, range(4), rotation="Y")
    qml.BasicEntanglerLayers(weights, range(4), rotation=qml.RY)


@pytest.fixture(scope="module")
def flowers():
    iris = load_iris(as_frame=True)
    baselines = SLOW | {"knn": KNeighborsClassifier()}
    names = iris.target_names[iris.target]
    settings = {"learning_rate": 0.1, "scaling": "angles", **QUICK}
    return iris.data, names, qhead.compare(iris.data, names, turns, 4, 2, baselines, **settings)


def test_a_bare_circuit_learns_three_classes_and_is_not_flattered(flowers):
    *_, result = flowers
    accuracy = result.scores["accuracy"]
    assert list(accuracy.index) == ["quantum", "no_circuit", "knn", "majority", "logistic", "svm"]
    assert accuracy["quantum"] > 0.88
    assert accuracy[result.best] == accuracy.drop("quantum").max()
    assert result.lead == pytest.approx(accuracy["quantum"] - accuracy[result.best])
    assert result.interval[0] < result.lead < result.interval[1]
    assert result.verdict != "better"


def test_the_result_shows_predicts_and_publishes(flowers, tmp_path):
    rows, names, result = flowers
    assert result.best in repr(result) and result.best in result._repr_html_()
    assert result.best in result.report(tmp_path).read_text()
    predicted = result.predict(rows)
    assert (predicted["prediction"] == names).mean() > 0.88
    result.publish(tmp_path / "paper")
    (saved,) = (tmp_path / "paper").glob("**/quantum/**/model.json")
    assert (qhead.load(saved.parent).predict(rows)["prediction"] == names).mean() > 0.88


def test_an_estimator_of_any_name_joins_the_tuned_ones():
    rows, labels = load_iris(return_X_y=True)
    mine = {"svm": SVC(gamma=1e4), "3 Neighbours": KNeighborsClassifier(3)}
    settings = QUICK | {"kind": "fidelity_kernel", "qubits": 2, "seeds": np.int64(2)}
    result = qhead.compare(rows, labels, baselines=SLOW | mine, **settings)
    accuracy = result.scores["accuracy"]
    assert accuracy["svm"] < 0.6 < 0.9 < min(accuracy["default_svm"], accuracy["3 Neighbours"])
    assert len(result.predict(rows, "3 Neighbours")) == 150


def test_a_kernel_wins_where_it_should():
    table = qhead.known_table("kernel_labels", seed=100)
    assert (
        qhead.compare(table.X, table.y, baselines=SLOW, **table.model, **QUICK).verdict == "better"
    )


def test_a_circuit_that_was_still_learning_is_not_called_worse():
    table = qhead.known_table("noisy_plane", seed=100)
    settings = {"learning_rate": 0.001, "epochs": 3, "scaling": "as_given", "starts": 1, **QUICK}
    result = qhead.compare(table.X, table.y, baselines=SLOW, **table.model, **settings)
    assert result.interval[1] < 0
    assert result.verdict == "inconclusive"
    assert "still improving" in repr(result)


def test_a_rare_class_is_judged_and_trained_for_by_balanced_accuracy():
    labels = np.arange(300) < 24
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)) + 1.5 * labels[:, None])
    result = qhead.compare(rows, labels, kind="projected_kernel", baselines=SLOW, **QUICK)
    assert result.tables["verdict"]["metric"].tolist() == ["balanced_accuracy"]
    assert result.scores["balanced_accuracy"]["logistic"] > 0.78


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"layer": 2}, "unknown key layer .*Did you mean layers"),
        ({"circuit": "hardware_eficient"}, "Did you mean hardware_efficient"),
        ({"metric": "acuracy"}, "Did you mean accuracy"),
        ({"baselines": {"mine": "svm"}}, "svm"),
        ({"baselines": [SVC()]}, "by name"),
        ({"seeds": 0}, "seeds"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(QheadError, match=message):
        qhead.compare(*load_iris(return_X_y=True), **settings)
