import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from qhead import HybridClassifier
from qhead.base.errors import QheadError


def test_it_passes_scikit_learns_checks_with_its_defaults():
    results = check_estimator(HybridClassifier(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_it_can_be_searched_in_a_pipeline():
    iris = load_iris()
    names = iris.target_names[iris.target]
    classifier = HybridClassifier(qubits=4, epochs=15, learning_rate=0.02, random_state=0)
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
