"""What every kind without gradients must do, and each against scikit-learn."""

import numpy as np
import pytest
import torch
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from qhead.base.arrays import load_arrays, save_arrays
from qhead.circuits.ansatzes import built_in_circuit
from qhead.models.fourier import Fourier
from qhead.models.kernels import FidelityKernel, ProjectedKernel
from qhead.models.linear import Logistic, Majority
from qhead.models.scikit import Scikit
from qhead.models.solving import at_most, fit_sharpness
from qhead.models.svm import SVM
from qhead.models.trees import Boosting, Forest
from solved import examples, fitted, task

CIRCUIT = built_in_circuit(2, 1, "strongly_entangling", "angle")
NEW = examples(200, seed=2).features
KINDS = {
    "logistic": (Logistic, {}),
    "svm": (SVM, {}),
    "forest": (Forest, {"n_estimators": 10, "min_samples_leaf": 5}),
    "boosting": (Boosting, {"max_iter": 10}),
    "fourier": (Fourier, Fourier.options_for(CIRCUIT)),
    "fidelity": (FidelityKernel, {"circuit": CIRCUIT}),
    "projected": (ProjectedKernel, {"circuit": CIRCUIT}),
    "kernel control": (FidelityKernel, {"widths": (2, 2)}),
    "neighbours": (Scikit, {"estimator": "KNeighborsClassifier", "n_neighbors": 15}),
    "ridge": (Scikit, {"estimator": "sklearn.linear_model.RidgeClassifier"}),
}


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", ["majority", *KINDS])
def test_a_kind_saves_the_same_bytes_and_reloads_with_the_same_answers(name, classes, tmp_path):
    kind, options = KINDS.get(name, (Majority, {}))
    model, again = fitted(kind, classes, **options), fitted(kind, classes, **options)
    save_arrays(tmp_path / "first", model.state())
    save_arrays(tmp_path / "second", again.state())
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    answers = model.probabilities(NEW)
    loaded = kind(model.design, 3, classes)
    loaded.load_state(load_arrays(tmp_path / "first"))
    np.testing.assert_allclose(loaded.probabilities(NEW), answers, atol=1e-12)
    np.testing.assert_allclose(loaded.probabilities(NEW[5:6]), answers[5:6], atol=1e-9)
    np.testing.assert_allclose(answers.sum(axis=1), 1, atol=1e-6)
    assert loaded.probabilities(NEW[:0]).shape == (0, classes)
    assert loaded.probabilities(1e4 * NEW).min() > 0


@pytest.mark.parametrize("name", KINDS)
def test_class_weights_favour_the_rare_class(name):
    kind, options = KINDS[name]
    plain, weighted = (fitted(kind, weighted=w, **options) for w in (False, True))
    assert weighted.probabilities(NEW)[:, 1].mean() > plain.probabilities(NEW)[:, 1].mean() + 0.03


@pytest.mark.parametrize("name", KINDS)
def test_a_kind_fits_with_no_validation_rows(name):
    kind, options = KINDS[name]
    whole = task(**options)
    (model,) = kind.fit_all([whole._replace(validation=whole.validation.take(np.arange(0)))])
    features, labels = whole.train
    assert log_loss(labels, model.probabilities(features)) < 0.6


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_regression_and_its_torch_head_match_scikit_learn(classes):
    model = fitted(Logistic, classes, C=0.1)
    reference = make_pipeline(StandardScaler(), LogisticRegression(C=0.1))
    expected = reference.fit(*task(classes).train).predict_proba(NEW)
    np.testing.assert_allclose(model.probabilities(NEW), expected, atol=1e-4)
    for each in (model, fitted(Majority, classes)):
        by_torch = each.head(torch.tensor(NEW)).softmax(dim=1).detach()
        np.testing.assert_allclose(by_torch, each.probabilities(NEW), atol=1e-6)


@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize("gamma", ["scale", 0.5])
def test_the_likeliest_class_is_the_svms_own_answer(classes, gamma):
    model = fitted(SVM, classes, gamma=gamma, C=10, scaling="as_given")
    expected = SVC(C=10, gamma=gamma).fit(*task(classes).train).predict(NEW)
    np.testing.assert_array_equal(model.probabilities(NEW).argmax(axis=1), expected)


@pytest.mark.parametrize("gamma", ["auto", -1, "0*scale", "scale*2", None])
def test_a_bad_gamma_is_refused(gamma):
    with pytest.raises(ValueError, match="not a positive number"):
        SVM.Options(gamma=gamma)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_forest_matches_scikit_learn(classes):
    model, train = fitted(Forest, classes, seed=4, n_estimators=9), task(classes).train
    rows = np.vstack([NEW, train.features])
    votes = 9 * RandomForestClassifier(9, random_state=4).fit(*train).predict_proba(rows)
    np.testing.assert_allclose(model.probabilities(rows), (votes + 1 / classes) / 10, atol=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_boosting_matches_scikit_learn_at_its_best_round(classes):
    settings = {"learning_rate": 0.5, "max_iter": 20, "min_samples_leaf": 3}
    model, rows = fitted(Boosting, classes, **settings), task(classes)
    reference = HistGradientBoostingClassifier(**settings, l2_regularization=1).fit(*rows.train)
    features, labels = rows.validation
    best = min(reference.staged_predict_proba(features), key=lambda p: log_loss(labels, p))
    assert model.history.best_epoch < 20
    np.testing.assert_allclose(model.probabilities(features), best, atol=1e-6)


def test_a_tree_with_a_loop_is_refused():
    model = fitted(Forest, n_estimators=1)
    with pytest.raises(ValueError, match="loop"):
        model.load_state(model.state() | {"branches": np.zeros_like(model.trees.branches)})


def test_the_temperature_is_recovered():
    generator = np.random.default_rng(0)
    scores = generator.normal(size=(20_000, 3))
    labels = (2.5 * scores + generator.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_sharpness(scores, labels, None) == pytest.approx(2.5, rel=0.04)


def test_a_sample_keeps_the_classes_in_proportion_and_loses_none():
    rows = examples(1000)._replace(labels=np.repeat([0, 1, 2], [800, 199, 1]))
    assert np.bincount(at_most(rows, 100).labels).tolist() == [80, 20, 1]
    assert len(fitted(SVM, max_rows=30).support) <= 31
