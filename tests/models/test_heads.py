from pathlib import Path

import numpy as np
import pytest
import torch

from qhead.base.settings import read_settings
from qhead.models.heads import HEADS, build_head
from qhead.models.settings import ROLES
from qhead.study.designs import resolve
from qhead.study.params import Params
from toys import blobs, design

PARAMS = Path(__file__).parents[2] / "params.yaml"


@pytest.fixture(scope="module")
def sizes():
    designs = resolve(read_settings(PARAMS, Params))
    return {model.name: build_head(model, 40, 2, seed=0).size for model in designs}


def test_sizes_are_the_papers(sizes):
    papers = {
        "quantum": 2148,
        "quantum_v1": 2028,
        "quantum_amplitude": 2028,
        "quantum_hea": 2008,
        "mlp": 2106,
        "deep_mlp": 1719,
    }
    assert {name: sizes[name] for name in papers} == papers
    assert sizes["ensemble"] == pytest.approx(1998, rel=0.02)
    for name in ("lstm", "gru", "attention", "cnn"):
        assert 1900 <= sizes[name] <= 2200


def test_controls_change_only_the_circuit(sizes):
    around = 1726 + 242
    assert sizes["frozen"] == around
    assert sizes["separable"] == around + 180
    assert sizes["no_circuit"] == around + 110


def test_every_kind_has_a_head():
    assert HEADS.keys() == ROLES.keys()


@pytest.mark.parametrize("kind", HEADS)
@pytest.mark.parametrize(("inputs", "classes"), [(1, 2), (13, 5)])
def test_a_row_scores_alone_as_in_a_batch(kind, inputs, classes):
    head = build_head(design(kind), inputs, classes, seed=0)
    rows = np.random.default_rng(0).normal(size=(5, inputs))
    together = head.probabilities(rows)
    assert together.shape == (5, classes)
    np.testing.assert_allclose(together.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(head.probabilities(rows[2:3]), together[2:3], atol=1e-6)


def test_frozen_starts_from_the_angles_of_its_seed():
    angles = [
        build_head(design(kind), 6, 2, seed).circuit.weights
        for kind, seed in [("hybrid", 1), ("frozen", 1), ("frozen", 2)]
    ]
    assert torch.equal(angles[0], angles[1])
    assert not torch.equal(angles[1], angles[2])


def test_separable_wires_do_not_feel_each_other():
    inputs = blobs(1, seed=0, inputs=3).features
    for kind, is_diagonal in [("separable", True), ("hybrid", False)]:
        circuit = build_head(design(kind), 6, 2, seed=0).circuit
        slopes = torch.autograd.functional.jacobian(circuit, inputs)[0, :, 0]
        assert torch.allclose(slopes, slopes.diag().diag(), atol=1e-6) == is_diagonal


def test_building_leaves_the_callers_generator_alone():
    before = torch.get_rng_state()
    build_head(design("hybrid"), 6, 2, seed=5)
    assert torch.equal(torch.get_rng_state(), before)
