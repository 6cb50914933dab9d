"""The circuit, whose gradients come from torch, since every backend gives them that way."""

import torch

from qhead.circuits.layer import CircuitLayer
from qhead.training.stack import Array, Backward, Stack, forward


@forward.register
def _circuit(layer: CircuitLayer, stack: Stack, values: Array) -> tuple[Array, Backward]:
    inputs, weights = torch.from_numpy(values.mT), torch.from_numpy(stack[layer.weights])
    inputs.requires_grad_(stack.training and values is not stack.features)
    weights.requires_grad_(stack.training and layer.weights.requires_grad)
    generators = None
    if layer.execution.shots:
        generators = [torch.Generator().manual_seed(int(n.integers(2**32))) for n in stack.noise]
    outputs = layer.runner(inputs, weights, generators)

    def backward(gradient: Array) -> Array:
        if outputs.requires_grad:
            outputs.backward(torch.from_numpy(gradient.mT))
        if weights.grad is not None:
            stack.gradient(layer.weights)[:] = weights.grad.numpy()
        return 0 * values if inputs.grad is None else inputs.grad.numpy().mT

    return outputs.detach().numpy().mT, backward
