"""The circuit. Our simulator gives its gradients directly, and other backends through torch."""

from functools import partial

import torch
from torch import Tensor

from qhead.circuits.layer import CircuitLayer
from qhead.training.stack import Array, Backward, Stack, forward


@forward.register
def _circuit(layer: CircuitLayer, stack: Stack, values: Array) -> tuple[Array, Backward]:
    inputs, weights = torch.from_numpy(values.mT), torch.from_numpy(stack[layer.weights])
    for_inputs = stack.training and values is not stack.features
    for_weights = stack.training and layer.weights.requires_grad
    if layer.runner.is_direct and (for_inputs or for_weights):
        outputs, pullback = layer.runner.simulator.with_pullback(inputs, weights)
    else:
        generators = None
        if layer.execution.shots:
            seeds = (int(noise.integers(2**32)) for noise in stack.noise)
            generators = [torch.Generator().manual_seed(seed) for seed in seeds]
        leaves = inputs.requires_grad_(for_inputs), weights.requires_grad_(for_weights)
        tracked = layer.runner(*leaves, generators)
        outputs, pullback = tracked.detach(), partial(_by_autograd, tracked, *leaves)

    def backward(gradient: Array) -> Array:
        by_input, by_weight = pullback(torch.from_numpy(gradient.mT), for_inputs, for_weights)
        if by_weight is not None:
            stack.gradient(layer.weights)[:] = by_weight.numpy()
        # Nothing reads the gradient by the features.
        return values if by_input is None else by_input.numpy().mT

    return outputs.numpy().mT, backward


def _by_autograd(
    outputs: Tensor, inputs: Tensor, weights: Tensor, upstream: Tensor, for_inputs: bool, _: bool
) -> tuple[Tensor | None, Tensor | None]:
    if outputs.requires_grad:
        outputs.backward(upstream)
    is_unused = for_inputs and inputs.grad is None
    return torch.zeros_like(inputs) if is_unused else inputs.grad, weights.grad
