import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_class_weight

from qhead.base.errors import QheadError
from qhead.models.heads import HEADS, build_head
from qhead.training.adam import FlatAdam
from qhead.training.fit import best_f1_threshold, fit
from qhead.training.loop import Rows, class_weights, shuffled_batches
from qhead.training.settings import TrainSettings
from qhead.training.solve import INVERSE_PENALTIES
from toys import blobs, design

ROWS, VALIDATION = blobs(129, seed=0), blobs(60, seed=1)


def fitted(kind, seed=0, rows=ROWS, validation=VALIDATION, **settings):
    settings = TrainSettings(**{"epochs": 3, "learning_rate": 0.02, **settings})
    return fit(design(kind), seed, "toy", rows, validation, settings)


@pytest.mark.parametrize("kind", [kind for kind in HEADS if kind != "majority"])
def test_every_head_learns_though_the_last_batch_is_one_row(kind):
    model, _ = fitted(kind)
    test = blobs(200, seed=2)
    assert (model.head.logits(test.features).argmax(1) == test.labels).float().mean() > 0.85


@pytest.mark.parametrize("rows", [2, 7, 8, 9, 10, 17])
def test_a_pass_holds_each_row_once_and_no_batch_of_one(rows):
    batches = shuffled_batches(Rows(torch.zeros(rows, 1), torch.arange(rows)), batch_size=8)
    seen = []
    while len(seen) < rows:
        labels = next(batches)[1]
        assert 2 <= len(labels) <= 9
        seen += labels.tolist()
    assert sorted(seen) == list(range(rows))


def test_flat_adam_is_torchs_adam():
    ours, theirs = (build_head(design("mlp"), 6, 2, seed=0).double() for _ in range(2))
    flat = FlatAdam(ours.trained_parameters, 0.01)
    reference = torch.optim.Adam(theirs.parameters(), lr=0.01)
    for _ in range(10):
        flat.descend(ours(ROWS.features.double()).square().mean())
        reference.zero_grad()
        theirs(ROWS.features.double()).square().mean().backward()
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_training_stops_after_patience_and_restores_the_best_epoch():
    noise = Rows(ROWS.features, torch.tensor(np.random.default_rng(0).integers(2, size=129)))
    model, curve = fitted("mlp", rows=noise, epochs=50, patience=3)
    best = min(curve, key=lambda epoch: epoch.validation_loss)
    assert model.description.best_epoch == best.epoch == len(curve) - 3
    restored = log_loss(VALIDATION.labels, model.head.probabilities(VALIDATION.features.numpy()))
    assert restored == pytest.approx(best.validation_loss, rel=1e-5)


def test_the_seed_alone_decides_the_weights():
    threads, weights = torch.get_num_threads(), []
    for seed, caller_threads in [(0, 1), (0, 2), (1, 1)]:
        torch.set_num_threads(caller_threads)
        model, _ = fitted("hybrid", seed, epochs=2)
        assert torch.get_num_threads() == caller_threads
        weights.append(torch.nn.utils.parameters_to_vector(model.head.parameters()))
    torch.set_num_threads(threads)
    assert torch.equal(weights[0], weights[1])
    assert not torch.equal(weights[0], weights[2])


@pytest.mark.parametrize(("kind", "moves"), [("hybrid", True), ("frozen", False)])
def test_only_frozen_keeps_its_angles(kind, moves):
    before, after = build_head(design(kind), 6, 2, seed=0), fitted(kind, epochs=1)[0].head
    assert torch.equal(before.circuit.weights, after.circuit.weights) != moves
    assert not torch.equal(before.front[0].weight, after.front[0].weight)


def test_a_loss_that_is_not_finite_fails():
    with pytest.raises(QheadError, match=r"mlp, seed 0, toy: the loss became nan.*learning_rate"):
        fitted("mlp", learning_rate=1e30)


def test_a_budget_of_updates_ignores_the_size_of_the_data():
    runs = [fitted("mlp", rows=blobs(rows, 0), epochs=2, updates_per_epoch=7) for rows in (40, 900)]
    assert [model.description.updates for model, _ in runs] == [14, 14]


@pytest.mark.parametrize("classes", [2, 4])
def test_logistic_is_scikit_learns_at_the_best_validation_penalty(classes):
    rows, validation = blobs(120, 0, classes=classes), blobs(60, 1, classes=classes)
    model, _ = fitted("logistic", rows=rows, validation=validation)
    candidates = [
        make_pipeline(StandardScaler(), LogisticRegression(C=c, max_iter=1000))
        .fit(rows.features.double(), rows.labels)
        .predict_proba(validation.features.double())
        for c in INVERSE_PENALTIES
    ]
    expected = min(candidates, key=lambda shares: log_loss(validation.labels, shares))
    actual = model.head.probabilities(validation.features.numpy())
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_majority_and_class_weights_follow_the_training_shares():
    rows = Rows(ROWS.features[:8], torch.tensor([0, 1, 1, 1, 1, 1, 1, 0]))
    model, _ = fitted("majority", rows=rows)
    np.testing.assert_allclose(model.head.probabilities(np.ones((1, 6))), [[0.25, 0.75]])
    expected = compute_class_weight("balanced", classes=np.arange(2), y=rows.labels.numpy())
    np.testing.assert_allclose(class_weights(rows), expected)


@pytest.mark.parametrize("seed", range(5))
def test_the_tuned_threshold_has_the_best_f1(seed):
    random = np.random.default_rng(seed)
    scores = random.uniform(0.1, 0.9, size=30).round(1)
    labels = (random.uniform(size=30) < scores).astype(int)
    best = max(f1_score(labels, scores >= cut) for cut in np.unique(scores))
    assert f1_score(labels, scores > best_f1_threshold(scores, labels)) == pytest.approx(best)
