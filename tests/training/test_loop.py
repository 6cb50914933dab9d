import numpy as np
import pytest
import torch
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_class_weight
from torch.nn.functional import cross_entropy

from network_cases import CASES, EXACT, ROWS, VALIDATION, accuracy, blobs, fit_all, fitted, task
from qhead.base.errors import QheadError
from qhead.training import together
from qhead.training.examples import Examples
from qhead.training.runs import ActiveRun
from qhead.training.settings import TrainSettings

NOISE = Examples(ROWS.features, np.random.default_rng(0).integers(2, size=129))


@pytest.mark.parametrize("case", EXACT)
def test_every_network_learns(case):
    rows, validation, test = (blobs(n, seed=n, inputs=3) for n in (129, 60, 200))
    fields = {"options": {"scaling": "angles"}} if case == "circuit" else {}
    assert accuracy(fitted(case, 0, rows, validation, fields), test) > 0.9


@pytest.mark.parametrize("class_weighted", [False, True])
def test_training_is_torchs_adam_on_the_same_batches(class_weighted):
    rows = blobs(50, 0, classes=3, dtype=np.float64).take(np.r_[:20, 21:50:3])
    validation = blobs(150, 1, classes=3, dtype=np.float64)
    settings = {"epochs": 1, "batch_size": 9, "class_weighted": class_weighted}
    one = task("mlp", 4, rows, validation, **settings)
    (model,) = fit_all([one])

    head = model.untrained_head(4).double().train()
    optimiser, losses = torch.optim.Adam(head.parameters(), lr=0.02), []
    balance = "balanced" if class_weighted else None
    weights = torch.tensor(compute_class_weight(balance, classes=np.arange(3), y=rows.labels))
    for batch in ActiveRun(head, *one[1:], one.design.train).batches(30):
        features, labels = map(torch.tensor, rows.take(batch))
        loss = cross_entropy(head(features), labels, weights, reduction="none").mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    torch.testing.assert_close(model.head.state_dict(), head.state_dict(), atol=1e-6, rtol=0)
    features, labels = map(torch.tensor, validation)
    loss = cross_entropy(head.logits(features), labels, weights).item()
    expected = (1, np.mean(losses), loss, accuracy(model, validation))
    assert model.history.curve == (pytest.approx(expected),)


@pytest.mark.parametrize("case", CASES)
def test_a_run_in_a_stack_goes_as_it_does_alone(case, monkeypatch):
    """They differ in seed, rate, rows, the length of an epoch and when they stop."""
    tasks = []
    for seed, (updates, epochs) in enumerate([(2, 3), (3, 1), (2, 2)]):
        rows, validation = (blobs(n + seed // 2, seed, dtype=np.float64) for n in (9, 5))
        settings = {"updates_per_epoch": updates, "epochs": epochs, "batch_size": 4}
        tasks.append(task(case, seed, rows, validation, learning_rate=0.01 * 2**seed, **settings))
    alone = [fit_all([one])[0] for one in tasks]
    widths, train_stack = [], together._train_stack
    monkeypatch.setattr(together, "_train_stack", lambda r: widths.append(len(r)) or train_stack(r))
    for ours, theirs in zip(fit_all(tasks), alone, strict=True):
        np.testing.assert_allclose(ours.history.curve, theirs.history.curve, atol=1e-7)
        torch.testing.assert_close(ours.state(), theirs.state(), atol=1e-6, rtol=0)
    assert widths[-1] == 3


def test_tasks_of_several_shapes_come_back_in_order(monkeypatch):
    monkeypatch.setattr(together, "STACK_NUMBERS", 600)
    widths = [3, 5, 3, 3, 5]
    tasks = [
        task("mlp", seed, fields={"options": {"hidden": [width]}}, epochs=1)
        for seed, width in enumerate(widths)
    ]
    models = fit_all(tasks)
    assert [len(model.state()["layers.0.bias"]) for model in models] == widths
    assert [(model.seed, model.history.updates) for model in models] == [(s, 30) for s in range(5)]


@pytest.mark.parametrize("rows", [2, 7, 8, 9, 17])
def test_batches_are_full_and_each_pass_holds_every_row_once(rows):
    run = ActiveRun(None, 0, 2, blobs(rows, 0), VALIDATION, TrainSettings(batch_size=8))
    batches = np.concatenate([run.batches(count) for count in (1, 2 * rows - 1)])
    assert batches.shape[1] == min(rows, 8)
    passes = batches.reshape(-1, rows)
    assert (np.sort(passes) == np.arange(rows)).all()
    assert rows == 2 or not np.array_equal(passes[0], passes[1])


def test_each_run_stops_after_its_patience_and_keeps_its_best_epoch():
    models = fit_all([task("mlp", n, NOISE, epochs=50, patience=n) for n in (3, 1, 6)])
    assert len({len(model.history.curve) for model in models}) > 1
    for model in models:
        best = min(model.history.curve, key=lambda epoch: epoch.validation_loss)
        waited = len(model.history.curve) - best.epoch
        assert (model.history.best_epoch, waited) == (best.epoch, model.design.train.patience)
        assert model.history.converged
        restored = log_loss(VALIDATION.labels, model.probabilities(VALIDATION.features))
        assert restored == pytest.approx(best.validation_loss, rel=1e-5)


@pytest.mark.parametrize(
    ("losses", "least", "epochs", "best", "converged"),
    [
        ([0.9, 0.8, 0.7, 0.6, 0.5], 0, 5, 5, False),
        ([0.9, 0.5, 0.4995, 0.499, 0.4985], 0, 5, 5, True),
        ([0.9, 0.5, 0.498, 0.496, 0.494], 0, 5, 5, False),
        ([0.9, 0.5, 0.499, 0.498, 0.497], 0.01, 4, 4, True),
        ([0.9, 0.894, 0.888, 0.882, 0.876], 0.01, 5, 5, False),
        ([0.5, 0.6, 0.7, 0.1, 0.1], 0, 3, 1, True),
    ],
)
def test_when_a_run_stops_and_whether_it_converged(losses, least, epochs, best, converged):
    run = ActiveRun(
        None, 0, 2, ROWS, ROWS, TrainSettings(epochs=5, patience=2, min_improvement=least)
    )
    while not run.has_stopped:
        run.end_epoch(losses[len(run.history.curve)], accuracy=0.5)
    history = run.history
    assert (len(history.curve), history.best_epoch, history.converged) == (epochs, best, converged)


def test_the_seed_alone_decides_the_bytes_and_the_caller_is_left_alone():
    threads, weights = torch.get_num_threads(), []
    for seed, caller_threads in [(0, 1), (0, 2), (1, 1)]:
        torch.set_num_threads(caller_threads)
        torch.rand(1)
        before = torch.get_rng_state()
        with torch.no_grad():
            state = fitted("hybrid", seed, epochs=1).state()
        assert torch.get_num_threads() == caller_threads
        assert torch.equal(torch.get_rng_state(), before)
        weights.append(b"".join(array.tobytes() for array in state.values()))
    torch.set_num_threads(threads)
    assert weights[0] == weights[1] != weights[2]


def test_a_loss_that_is_not_finite_fails():
    with pytest.raises(QheadError, match=r"mlp, seed 3: .* finite.*learning_rate"):
        fitted("mlp", 3, learning_rate=1e30)


def test_a_search_survives_a_rate_that_diverges():
    wild, tame = fit_all([task("mlp", learning_rate=rate) for rate in (1e30, 0.02)])
    assert wild.history.diverged and not tame.history.diverged
    assert np.isfinite(wild.probabilities(VALIDATION.features)).all()
    assert accuracy(tame, VALIDATION) > 0.9


def test_a_budget_of_updates_ignores_the_size_of_the_data():
    tasks = [task("mlp", 0, blobs(rows, 0), epochs=2, updates_per_epoch=7) for rows in (40, 900)]
    assert [model.history.updates for model in fit_all(tasks)] == [14, 14]


def rare(rows, seed):
    """2% positives, four deviations from the rest."""
    labels = (np.arange(rows) % 50 == 0).astype(np.int64)
    features = np.random.default_rng(seed).normal(size=(rows, 4))
    features[:, 0] += 4 * labels
    return Examples(features.astype(np.float32), labels)


@pytest.mark.parametrize("case", ["mlp", "hybrid"])
def test_class_weights_find_a_rare_class_in_small_batches(case):
    settings = {"batch_size": 4, "class_weighted": True, "learning_rate": 0.003, "epochs": 4}
    rows, validation, test = rare(1000, 0), rare(500, 1), rare(5000, 2)
    models = fit_all([task(case, seed, rows, validation, **settings) for seed in range(3)])
    for label in (0, 1):
        recalls = [accuracy(model, test.take(test.labels == label)) for model in models]
        assert np.mean(recalls) > 0.8
