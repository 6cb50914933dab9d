"""scikit-learn's classifiers, by name and as objects."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from qhead.base.errors import QheadError
from qhead.models.scikit import Scikit, _pack
from solved import examples, fitted, task

NEW = examples(200, seed=2).features


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("last", [SVC(), SVC(decision_function_shape="ovo"), NearestCentroid()])
def test_a_pipeline_gives_its_own_answers_and_is_left_as_it_was(last, classes):
    pipeline = make_pipeline(StandardScaler(), last)
    model = fitted(Scikit, classes, estimator=pipeline)
    assert not hasattr(last, "classes_")
    answers = model.probabilities(NEW).argmax(axis=1)
    expected = make_pipeline(StandardScaler(), type(last)()).fit(*task(classes).train).predict(NEW)
    np.testing.assert_array_equal(answers, expected)
    with pytest.raises(QheadError, match="cannot be saved"):
        model.state()


def test_a_name_takes_its_settings_and_the_seed():
    model = fitted(Scikit, estimator="KNeighborsClassifier", n_neighbors=3, scaling="as_given")
    expected = KNeighborsClassifier(3).fit(*task().train).predict_proba(NEW)
    np.testing.assert_allclose(model.probabilities(NEW), expected, atol=1e-3)
    assert fitted(Scikit, seed=7, estimator="DecisionTreeClassifier").estimator.random_state == 7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": "KNeighborsClassifier", "n_neighbours": 3}, "Did you mean n_neighbors"),
        ({"estimator": "KNeighbours"}, "Did you mean KNeighborsClassifier"),
        ({"estimator": "LinearRegression"}, "no classifier is called"),
        ({"estimator": "elsewhere.SVC"}, "not scikit-learn's"),
        ({"estimator": "VotingClassifier"}, "cannot be built alone"),
        ({"estimator": 3}, "not a scikit-learn classifier"),
        ({"estimator": "SVC", "C": -1}, "tried could not be fitted: The 'C' parameter"),
        ({"estimator": "KNeighborsClassifier", "n_neighbors": 500}, "tried could not predict"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        fitted(Scikit, **options).probabilities(NEW)


def test_loading_trusts_only_scikit_learns_classes():
    model = fitted(Scikit, estimator="GaussianNB")
    foreign = np.frombuffer(_pack(FunctionTransformer(examples)), np.uint8)
    with pytest.raises(ValueError, match=r"solved\.examples, which is not one of scikit-learn's"):
        model.load_state(model.state() | {"skops": foreign})
