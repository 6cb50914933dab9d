import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from qhead.stats.comparisons import COMPARED_METRICS
from qhead.stats.scores import Scored, always


def noisy_run(rows, classes, decimals=8):
    random = np.random.default_rng(classes)
    labels = random.choice(classes, rows, p=softmax(-np.arange(classes) / 2))
    logits = np.eye(classes)[labels] + random.normal(size=(rows, classes))
    return labels, softmax(logits, axis=1).round(decimals)


@pytest.mark.parametrize("classes", [2, 3, 5])
@pytest.mark.parametrize("decimals", [1, 8], ids=["ties", "distinct"])
def test_scores_match_scikit_learn(classes, decimals):
    labels, probabilities = noisy_run(300, classes, decimals)
    pair = labels, probabilities.argmax(axis=1)
    average, averaged = ("binary", [1]) if classes == 2 else ("macro", range(classes))
    one_against_rest = [(labels == k, pair[1] == k, probabilities[:, k]) for k in averaged]
    scored = Scored(labels, probabilities)
    assert scored.scores == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(*pair),
            "precision": metrics.precision_score(*pair, average=average),
            "recall": metrics.recall_score(*pair, average=average),
            "f1": metrics.f1_score(*pair, average=average),
            "specificity": np.mean([metrics.recall_score(~y, ~p) for y, p, _ in one_against_rest]),
            "balanced_accuracy": metrics.balanced_accuracy_score(*pair),
            "mcc": metrics.matthews_corrcoef(*pair),
            "auroc": np.mean([metrics.roc_auc_score(y, p) for y, _, p in one_against_rest]),
            "macro_f1": metrics.f1_score(*pair, average="macro"),
            "weighted_f1": metrics.f1_score(*pair, average="weighted"),
        }
    )
    np.testing.assert_array_equal(scored.confusion, metrics.confusion_matrix(*pair))
    assert not scored.one_class


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("metric", COMPARED_METRICS)
def test_influence_is_the_fall_when_a_row_is_left_out(classes, metric):
    labels, probabilities = noisy_run(500, classes, decimals=2)
    scored = Scored(labels, probabilities)
    falls = [
        scored.score(metric)
        - Scored(np.delete(labels, row), np.delete(probabilities, row, axis=0)).score(metric)
        for row in range(40)
    ]
    np.testing.assert_allclose(scored.influence(metric)[:40], falls, rtol=0.03, atol=1e-9)
    assert scored.influence(metric).sum() == pytest.approx(0, abs=1e-12)


def test_a_run_that_predicts_one_class_is_marked_and_gets_no_credit():
    paws = np.repeat([1, 0], [451, 549])
    yes, no = always(1, paws, 2), always(0, paws, 2)
    assert yes.one_class and no.one_class
    expected = {"recall": 1, "specificity": 0, "f1": 0.6216, "mcc": 0, "auroc": 0.5}
    assert {key: yes.score(key) for key in expected} == pytest.approx(expected, abs=1e-4)
    assert (no.score("precision"), no.score("f1"), no.score("balanced_accuracy")) == (0, 0, 0.5)


@pytest.mark.filterwarnings("error")
def test_a_class_missing_from_the_labels():
    scores = always(0, np.zeros(4, int), 2).scores
    assert {name for name, value in scores.items() if np.isnan(value)} == {"recall", "auroc"}
    two_of_three = Scored(np.array([0, 0, 2, 2]), np.eye(3)[[0, 1, 2, 2]])
    assert two_of_three.score("recall") == 0.75
    assert two_of_three.score("auroc") == pytest.approx(0.875)
