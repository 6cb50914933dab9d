from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pennylane as qml
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from qhead import HybridClassifier
from qhead.base.errors import QheadError


def test_it_passes_scikit_learns_checks():
    results = check_estimator(HybridClassifier(qubits=4, layers=2, epochs=8), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_it_can_be_searched_in_a_pipeline():
    iris = load_iris()
    names = iris.target_names[iris.target]
    classifier = HybridClassifier(qubits=4, epochs=3, learning_rate=0.02, random_state=0)
    grid = {"hybridclassifier__layers": np.array([1, 2])}
    search = GridSearchCV(make_pipeline(StandardScaler(), classifier), grid, cv=2)
    search.fit(iris.data, names)
    assert search.best_score_ > 0.8
    assert search.predict(iris.data[:1]) == ["setosa"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ansatz": "hardware_eficient"}, "Did you mean hardware_efficient"),
        ({"batch_size": 1}, "batch_size: Input should be greater than or equal to 2"),
        ({"validation_fraction": 1}, "validation_fraction"),
    ],
)
def test_a_bad_parameter_is_named(options, message):
    with pytest.raises(QheadError, match=message):
        HybridClassifier(**options).fit(*load_iris(return_X_y=True))


def test_the_defaults_learn_from_a_small_table():
    features, labels = load_wine(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), HybridClassifier(qubits=4, random_state=1))
    assert pipeline.fit(features[::2], labels[::2]).score(features[1::2], labels[1::2]) > 0.85


def test_fits_on_threads_keep_to_their_seeds():
    features, labels = load_iris(return_X_y=True)

    def probabilities(seed):
        model = HybridClassifier(qubits=2, layers=1, epochs=2, random_state=seed)
        return model.fit(features, labels).predict_proba(features)

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(probabilities, [0, 1]))
    np.testing.assert_array_equal(together, [probabilities(0), probabilities(1)])


def test_shots_imply_parameter_shifts():
    model = HybridClassifier(qubits=2, layers=1, shots=50, epochs=1, updates_per_epoch=2)
    assert model.fit(*load_iris(return_X_y=True)).head_.circuit.execution.shots == 50


def test_the_ansatz_may_be_a_function():
    def turns(inputs, weights):
        qml.AngleEmbedding(inputs, range(2))
        qml.BasicEntanglerLayers(weights, range(2))

    features, labels = load_iris(return_X_y=True)
    model = HybridClassifier(2, 3, ansatz=turns, epochs=5, learning_rate=0.02, random_state=0)
    assert clone(model).fit(features, labels).head_.circuit.weights.shape == (3, 2)


def test_a_continuous_target_is_refused_as_such():
    features, _ = load_iris(return_X_y=True)
    with pytest.raises(QheadError, match="continuous"):
        HybridClassifier(qubits=2).fit(features[:, 1:], features[:, 0])
