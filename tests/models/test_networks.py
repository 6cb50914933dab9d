import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from network_cases import (
    CASES,
    CIRCUIT,
    EXACT,
    ROWS,
    accuracy,
    blobs,
    fit_all,
    fitted,
    network,
    task,
)
from qhead.circuits.ansatzes import built_in_circuit
from qhead.circuits.description import Angle, Formula, Gate, Term
from qhead.circuits.execution import Execution
from qhead.circuits.fast.simulator import Simulator
from qhead.training.examples import Examples


def size(case, *circuit, **fields):
    fields |= {"circuit": built_in_circuit(10, *circuit)} if circuit else {}
    return network(case, 40, 2, **fields).size


def test_sizes_are_the_papers():
    assert size("hybrid", 6, "strongly_entangling", "angle") == 2148
    assert size("hybrid", 2, "strongly_entangling", "angle") == 2028
    assert size("hybrid", 2, "strongly_entangling", "amplitude") == 2028
    assert size("hybrid", 2, "hardware_efficient", "angle") == 2008
    assert size("mlp") == 2106
    assert size("mlp", options={"hidden": [25, 18, 6]}) == 1719
    assert size("ensemble") == pytest.approx(1998, rel=0.02)
    for case in ("lstm", "gru", "attention", "cnn"):
        assert 1900 <= size(case) <= 2200


def test_controls_change_only_the_circuit():
    around = 1726 + 242
    assert size("frozen", 6, "strongly_entangling", "angle") == around
    assert size("no_circuit", circuit_widths=(10, 10)) == around + 110


@pytest.mark.parametrize("case", EXACT)
@pytest.mark.parametrize(("inputs", "classes"), [(1, 2), (13, 5)])
def test_a_row_scores_alone_as_in_a_batch(case, inputs, classes):
    model = network(case, inputs, classes)
    rows = np.random.default_rng(0).normal(size=(5, inputs))
    together = model.probabilities(rows)
    assert together.shape == (5, classes)
    np.testing.assert_allclose(together.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(model.probabilities(rows[2:3]), together[2:3], atol=1e-6)


@pytest.mark.parametrize("case", CASES)
def test_a_state_gives_a_new_model_the_same_answers(case):
    model, copy = fitted(case, 3, epochs=1, updates_per_epoch=2), network(case)
    copy.load_state(model.state())
    copy.seed = 3
    expected = model.probabilities(ROWS.features)
    np.testing.assert_array_equal(copy.probabilities(ROWS.features), expected)
    if case != "shots":
        logits = copy.head.double()(torch.tensor(ROWS.features).double()).detach()
        np.testing.assert_allclose(logits.softmax(dim=1), expected, atol=1e-5)


def test_the_state_of_another_shape_is_refused():
    with pytest.raises(RuntimeError, match=r"layers\.0\.weight"):
        network("mlp", inputs=6).load_state(network("mlp", inputs=1).state())


@pytest.mark.parametrize(
    ("case", "names"),
    [
        ("ensemble", {"members.2.layers.3.weight"}),
        ("gru", {"steps.rescale.running_var", "cell.weight_hh_l0", "out.1.bias"}),
        ("attention", {"positions", "attend.out_proj.weight", "norm.bias", "out.3.weight"}),
        ("cnn", {"layers.4.weight", "layers.10.weight"}),
        ("no_circuit", {"front.3.weight", "circuit.0.weight", "back.4.bias"}),
    ],
)
def test_weights_keep_the_names_of_format_1(case, names):
    assert names <= network(case).state().keys()


@pytest.mark.parametrize(("case", "moves"), [("hybrid", True), ("frozen", False)])
def test_only_frozen_keeps_the_angles_of_its_seed(case, moves):
    after, before = fitted(case, 2, epochs=1).head, network("hybrid").untrained_head(2)
    assert torch.equal(before.circuit.weights, after.circuit.weights) != moves
    assert not torch.equal(before.front[0].weight, after.front[0].weight)


@pytest.mark.parametrize(
    ("start", "mean", "deviation"),
    [("small", 0, 0.01), ("normal", 0, 1), ("uniform", np.pi, np.pi / 3**0.5), ("zeros", 0, 0)],
)
def test_the_angles_start_as_asked(start, mean, deviation):
    deep = built_in_circuit(3, 100, "strongly_entangling", "angle")
    angles = network("hybrid", circuit=deep, options={"start": start}).state()["circuit.weights"]
    assert (angles.mean(), angles.std()) == pytest.approx((mean, deviation), abs=deviation / 10)


@pytest.mark.parametrize("case", ["hybrid", "circuit"])
def test_a_circuit_may_have_its_own_widths(case):
    product = Gate("RY", (0,), Angle("formula", 0))
    circuit = replace(
        CIRCUIT,
        inputs=4,
        gates=(product, *CIRCUIT.gates),
        formulas=(Formula("multiply", (Angle("input", 3), Angle("weight", 0))),),
        observables=((Term(1.0, "ZX", (0, 1)),), (Term(1.0, "Y", (2,)),)),
    )
    model = fitted(case, fields={"circuit": circuit}, epochs=1, updates_per_epoch=2)
    head, rows = model.head, torch.tensor(ROWS.features)
    measured = Simulator(circuit)(head.front(rows), head.circuit.weights)
    assert measured.shape == (len(rows), 2)
    torch.testing.assert_close(head.back(measured), head(rows))


@pytest.mark.parametrize("case", ["hybrid", "circuit"])
def test_an_encoding_alone_is_a_circuit_to_train_around(case):
    rows, circuit = blobs(129, 0, inputs=3), built_in_circuit(3, 0, "dressed", "hadamard_angle")
    assert accuracy(fitted(case, 0, rows, rows, {"circuit": circuit}), rows) > 0.85


@pytest.mark.parametrize("how", [{"gradient": "parameter_shift"}, {"backend": "default.qubit"}])
def test_any_exact_execution_trains_alike(how):
    curves = [
        fitted("hybrid", fields={"execution": way}, epochs=1, updates_per_epoch=3).history.curve
        for way in (Execution(), Execution(**how))
    ]
    np.testing.assert_allclose(*curves, atol=1e-3)


def test_the_bare_circuit_has_no_classical_capacity():
    for classes in (2, 3, 6):
        model = network("circuit", classes=classes)
        assert model.size == CIRCUIT.weight_count + (CIRCUIT.outputs + 1) * (classes - 1)
    logits = network("circuit").head.back(torch.tensor([[0.5, -0.3, 0.9]]))
    assert logits.tolist() == [[0, 0.5]]


def test_each_scaling_is_fitted_to_the_training_rows():
    rows = Examples(5 + 3 * ROWS.features[:, :3], ROWS.labels)
    models = fit_all(
        [
            task("circuit", 0, rows, rows, {"options": {"scaling": scaling}}, epochs=1)
            for scaling in ("as_given", "standard", "angles")
        ]
    )
    features = torch.tensor(rows.features)
    given, standard, angles = (model.head.front(features).numpy() for model in models)
    np.testing.assert_array_equal(given, rows.features)
    np.testing.assert_allclose(standard.std(axis=0), 1, rtol=1e-5)
    np.testing.assert_allclose(angles.max(axis=0), np.pi / 2, rtol=1e-5)
    np.testing.assert_array_equal(models[2].untrained_head(0).front(features), angles)
    for model in models:
        assert accuracy(model, rows) == model.history.curve[0].validation_accuracy


def test_the_bare_circuit_learns_labels_made_by_another_draw_of_itself():
    circuit = built_in_circuit(4, 2, "strongly_entangling", "iqp")
    random = np.random.default_rng(0)
    features = random.uniform(-np.pi, np.pi, (1000, 4)).astype(np.float32)
    teacher = torch.tensor(random.uniform(0, 2 * np.pi, circuit.weight_shape))
    scores = Simulator(circuit)(torch.tensor(features), teacher)[:, 0].numpy()
    rows = Examples(features, (scores > np.median(scores)).astype(np.int64))
    train, validation, test = (rows.take(part) for part in np.split(np.arange(1000), [400, 500]))
    fields = {"circuit": circuit, "options": {"scaling": "as_given"}}
    tasks = [
        task("circuit", seed, train, validation, fields, learning_rate=0.05, epochs=15)
        for seed in range(3)
    ]
    assert np.median([accuracy(model, test) for model in fit_all(tasks)]) > 0.9


def test_the_bare_circuit_trains_from_its_best_start_and_remembers_it():
    def after_a_trial(starts, epochs):
        fields = {"options": {"starts": starts}}
        settings = {"epochs": epochs, "updates_per_epoch": 5, "learning_rate": 1e-3}
        return fit_all([task("circuit", seed, fields=fields, **settings) for seed in range(4)])

    gains = []
    for one, best in zip(after_a_trial(1, epochs=1), after_a_trial(6, epochs=6), strict=True):
        gains.append(one.history.curve[0].validation_loss - best.history.curve[0].validation_loss)
        loaded = network("circuit")
        loaded.load_state(best.state())
        first = loaded.untrained_head(best.seed).circuit.weights
        assert 0 < (first - best.head.circuit.weights).abs().max() < 0.05
    assert min(gains) > -1e-6 and max(gains) > 0.01


def test_the_bare_circuits_twin_is_its_size_and_is_not_linear():
    features = np.random.default_rng(0).normal(size=(300, 3)).astype(np.float32)
    rows = Examples(features, (np.abs(features[:, 0]) > 0.7).astype(np.int64))
    twin = fitted("twin", 0, rows, rows, learning_rate=0.1, epochs=8)
    assert 1 <= twin.size / network("circuit").size < 1.3
    assert accuracy(twin, rows) > 0.9


def test_naming_the_kinds_does_not_import_torch():
    modules = "qhead.models.networks.classical, qhead.models.networks.quantum"
    code = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
