"""Each stacked head against torch's own layers and autograd."""

import numpy as np
import pytest
import torch
from torch import nn

import qhead.training.passes  # noqa: F401
from network_cases import EXACT, network
from qhead.training.stack import Stack


def scrambled_head(case, inputs, classes, seed):
    """Zero biases and unit gains would hide mistakes."""
    head = network(case, inputs, classes).untrained_head(seed).double()
    random = np.random.default_rng(seed)
    for parameter in head.parameters():
        parameter.data += torch.tensor(random.normal(0, 0.2, parameter.shape))
    for layer in head.modules():
        if isinstance(layer, nn.Dropout):
            layer.p = 0.0
    return head[1:] if case in ("circuit", "twin") else head


@pytest.mark.parametrize("case", EXACT)
@pytest.mark.parametrize(("inputs", "classes", "rows"), [(1, 2, 2), (21, 3, 7), (104, 5, 3)])
def test_a_stack_computes_what_torch_does(case, inputs, classes, rows):
    heads = [scrambled_head(case, inputs, classes, seed) for seed in range(3)]
    random = np.random.default_rng(0)
    features = random.normal(size=(3, rows, 3 if case in ("circuit", "twin") else inputs))
    upstream = random.normal(size=(3, rows, classes))
    stack = Stack.of(heads, random.spawn(3))

    logits, backward = stack(features.mT)
    backward(upstream.mT.copy())
    stack.training = False
    predicted, _ = stack(features.mT)

    for run, head in enumerate(heads):
        expected = head.train()(torch.tensor(features[run]))
        expected.backward(torch.tensor(upstream[run]))
        np.testing.assert_allclose(logits[run].T, expected.detach(), atol=1e-9)
        for key, own in zip(heads[0].parameters(), head.parameters(), strict=True):
            if own.requires_grad:
                np.testing.assert_allclose(stack.gradient(key)[run], own.grad, atol=1e-8)
        for key, own in zip(heads[0].buffers(), head.buffers(), strict=True):
            np.testing.assert_allclose(stack[key][run], own, atol=1e-9)
        expected = head.logits(torch.tensor(features[run]))
        np.testing.assert_allclose(predicted[run].T, expected, atol=1e-9)


def test_dropout_keeps_the_mean_and_its_gradient_follows_its_mask():
    head = nn.Sequential(nn.Linear(1, 50), nn.Dropout(0.3))
    nn.init.zeros_(head[0].weight)
    nn.init.ones_(head[0].bias)
    stack = Stack.of([head, head], np.random.default_rng(0).spawn(2))
    outputs, backward = stack(np.zeros((2, 1, 200), np.float32))
    backward(np.ones_like(outputs))
    np.testing.assert_allclose(np.unique(outputs), [0, 1 / 0.7])
    assert outputs.mean() == pytest.approx(1, abs=0.02)
    assert not np.array_equal(outputs[0], outputs[1])
    np.testing.assert_allclose(stack.gradient(head[0].bias), outputs.sum(axis=2), rtol=1e-5)
