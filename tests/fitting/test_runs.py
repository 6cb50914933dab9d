import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from qhead.fitting.partitions import Partitions
from qhead.fitting.runs import best_f1_threshold, fit_runs
from qhead.training.examples import Examples
from toys import blobs, candidates, run

PENALTIES = (0.001, 0.01, 0.1, 1.0, 10.0)


def best_regression(rows, validation):
    fits = [
        make_pipeline(StandardScaler(), LogisticRegression(C=c, max_iter=1000)).fit(*rows)
        for c in PENALTIES
    ]
    return min(fits, key=lambda fit: log_loss(validation.labels, fit.predict_proba(validation[0])))


@pytest.mark.parametrize("classes", [2, 4])
def test_a_search_keeps_the_lowest_validation_loss(classes):
    rows, validation = blobs(120, 0, classes=classes), blobs(60, 1, classes=classes)
    fitted = run(candidates("logistic"), train=rows, validation=validation)
    expected = best_regression(rows, validation)
    (chosen,) = (trial for trial in fitted.trials["final"] if trial.chosen)
    assert chosen.settings == f"C={expected[-1].C}"
    shares = expected.predict_proba(validation.features)
    np.testing.assert_allclose(fitted.probabilities["validation"], shares, atol=1e-3)
    assert chosen.validation_loss == pytest.approx(log_loss(validation.labels, shares), abs=1e-3)


def test_no_choice_sees_the_test_rows():
    own = candidates("mlp", {"learning_rate": [1e-6, 0.03], "hidden": [[2], [8]], "epochs": 2})
    test = blobs(50, 2)
    first, second = (run(own, test=rows) for rows in (test, Examples(-test[0], 1 - test[1])))
    assert first.trials == second.trials
    assert first.saved.description.design.train.learning_rate == 0.03


def test_a_rate_that_diverges_is_passed_over():
    fitted = run(candidates("mlp", {"learning_rate": [1e30, 0.01], "epochs": 2}))
    assert fitted.saved.description.design.train.learning_rate == 0.01


def test_each_row_is_answered_by_the_fold_that_never_saw_it():
    rows, fold_of_row = blobs(90, 0), np.random.default_rng(0).permutation(90) % 3
    validates = np.arange(90) >= 70
    arrays, expected = {"fold": fold_of_row}, np.zeros((90, 2))
    for fold in (-1, 0, 1, 2):
        tested = fold_of_row == fold
        masks = {"train": ~tested & ~validates, "validation": ~tested & validates}
        for split, mask in (masks | ({"test": tested} if fold >= 0 else {})).items():
            stem = split if fold < 0 else f"fold_{fold}/{split}"
            arrays[f"{stem}/x"], arrays[f"{stem}/y"] = rows.take(mask)
        if fold >= 0:
            model = best_regression(*map(rows.take, masks.values()))
            expected[tested] = model.predict_proba(rows.features[tested])
    partitions = Partitions.of_arrays(arrays)
    (fitted,) = fit_runs(candidates("logistic"), [0], "toy", {"pca": partitions})
    np.testing.assert_allclose(fitted.probabilities["test"], expected, atol=1e-3)
    np.testing.assert_array_equal(partitions.test_labels, rows.labels)
    assert set(fitted.trials) == {"final", "fold_0", "fold_1", "fold_2"}


def test_a_seed_gives_the_same_run_in_any_range():
    own = candidates("hybrid", epochs=2, learning_rate=[0.003, 0.03])
    rows = Partitions({"final": {"train": blobs(96, 0), "validation": blobs(40, 1)}})
    together, alone = (fit_runs(own, seeds, "toy", {"pca": rows}) for seeds in (range(3), [2]))
    np.testing.assert_allclose(
        *(own[-1].probabilities["validation"] for own in (together, alone)), atol=1e-3
    )
    assert np.ptp([own.probabilities["validation"] for own in together], axis=0).max() > 0.01


def test_a_run_that_was_still_improving_says_so():
    blocks = (
        {"epochs": 3, "learning_rate": 0.001},
        {"epochs": 200, "learning_rate": 0.1, "patience": 3},
    )
    runs = [run(candidates("mlp", block)) for block in blocks]
    assert [own.saved.description.converged for own in runs] == [False, True]


def test_a_run_that_settled_long_before_the_cap_has_converged_at_any_patience():
    noise = Examples(blobs(129, 0).features, np.arange(129) // 2 % 2)
    fitted = run(
        candidates("mlp", {"epochs": 12, "patience": 12, "learning_rate": 0.03}), train=noise
    )
    assert fitted.saved.description.best_epoch < 9
    assert (fitted.saved.description.epochs, fitted.saved.description.converged) == (12, True)


def test_boosting_that_ran_out_of_rounds_says_so():
    runs = [
        run(candidates("boosting", {"max_iter": n, "max_leaf_nodes": 3, "min_samples_leaf": 2}))
        for n in (3, 500)
    ]
    assert [own.saved.description.converged for own in runs] == [False, True]


@pytest.mark.parametrize("seed", range(5))
def test_the_tuned_threshold_has_the_best_f1(seed):
    random = np.random.default_rng(seed)
    scores = random.uniform(0.1, 0.9, size=30).round(1)
    labels = (random.uniform(size=30) < scores).astype(int)
    best = max(f1_score(labels, scores >= cut) for cut in np.unique(scores))
    assert f1_score(labels, scores > best_f1_threshold(scores, labels)) == pytest.approx(best)
