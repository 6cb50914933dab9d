"""Linear maps, activations, normalisation, and the containers that join them."""

from math import log, pi

import numpy as np
from torch import Tensor, nn

from qhead.training.layers import Average, QuarterTurn, Readout
from qhead.training.stack import Array, Backward, Stack, forward


@forward.register
def _chain(layers: nn.Sequential, stack: Stack, values: Array) -> tuple[Array, Backward]:
    backwards = []
    for layer in layers:
        values, back = forward(layer, stack, values)
        backwards.append(back)

    def backward(gradient: Array) -> Array:
        for back in reversed(backwards):
            gradient = back(gradient)
        return gradient

    return values, backward


@forward.register
def _average(members: Average, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    logits, backwards = zip(*(forward(member, stack, inputs) for member in members), strict=True)
    votes = log_softmax(np.array(logits), axis=2)
    shares = log_softmax(votes, axis=0)

    def backward(gradient: Array) -> Array:
        by_vote = np.exp(shares) * gradient
        by_vote -= np.exp(votes) * by_vote.sum(axis=2, keepdims=True)
        first, *others = (back(part) for back, part in zip(backwards, by_vote, strict=True))
        return sum(others, first)

    return votes[0] - shares[0] - log(len(members)), backward


def log_softmax(values: Array, axis: int) -> Array:
    shifted = values - values.max(axis=axis, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=axis, keepdims=True))
    return shifted


@forward.register
def _linear(layer: nn.Linear, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    return affine(layer.weight, layer.bias, stack, inputs)


def affine(
    weight: Tensor, bias: Tensor | None, stack: Stack, inputs: Array
) -> tuple[Array, Backward]:
    runs, width, *places = inputs.shape
    columns, matrix = inputs.reshape(runs, width, -1), stack[weight].reshape(runs, -1, width)
    product = _rows_first_product if inputs.ndim == 3 else np.matmul
    outputs = product(matrix, columns)
    outputs += stack[bias][:, :, None]

    def backward(gradient: Array) -> Array:
        gradient = gradient.reshape(outputs.shape)
        np.matmul(gradient, columns.mT, out=stack.gradient(weight).reshape(matrix.shape))
        np.einsum("rwn->rw", gradient, out=stack.gradient(bias))
        if inputs is stack.features:
            return inputs  # nothing reads the gradient by the features
        return product(matrix.mT, gradient).reshape(inputs.shape)

    return outputs.reshape(runs, -1, *places), backward


def _rows_first_product(matrix: Array, columns: Array) -> Array:
    outputs = np.empty((columns.shape[2], *matrix.shape[:2]), columns.dtype)
    np.matmul(columns.mT, matrix.mT, out=outputs.swapaxes(0, 1))
    return outputs.transpose(1, 2, 0)


def rows_first(values: Array) -> Array:
    """The same values, with rows outermost in memory, so that NumPy's inner loops are long."""
    return np.ascontiguousarray(values.transpose(2, 0, 1)).transpose(1, 2, 0)


@forward.register
def _readout(layer: Readout, stack: Stack, measured: Array) -> tuple[Array, Backward]:
    odds, back = affine(layer.weight, layer.bias, stack, measured)
    logits = np.zeros((len(odds), 1 + odds.shape[1], odds.shape[2]), odds.dtype)
    logits[:, 1:] = odds
    return logits, lambda gradient: back(gradient[:, 1:])


@forward.register
def _relu(layer: nn.ReLU, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    return _times(inputs, (inputs > 0).astype(inputs.dtype))


@forward.register
def _dropout(layer: nn.Dropout, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    if not stack.training:
        return inputs, lambda gradient: gradient
    draws = np.empty(inputs.shape, np.float32)
    for generator, own in zip(stack.noise, draws, strict=True):
        generator.random(out=own, dtype=np.float32)
    return _times(inputs, rows_first(draws >= layer.p) / inputs.dtype.type(1 - layer.p))


def _times(inputs: Array, factors: Array) -> tuple[Array, Backward]:
    return inputs * factors, lambda gradient: np.multiply(gradient, factors, out=gradient)


@forward.register(nn.Tanh)
@forward.register(QuarterTurn)
def _tanh(layer: nn.Module, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    squashed, reach = np.tanh(inputs), pi / 2 if isinstance(layer, QuarterTurn) else 1
    return reach * squashed, lambda gradient: gradient * (reach - reach * squashed * squashed)


@forward.register
def _batch_norm(layer: nn.BatchNorm1d, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    values = np.ascontiguousarray(inputs.transpose(2, 0, 1))
    rows, mean, variance = len(values), stack[layer.running_mean], stack[layer.running_var]
    if stack.training:
        batch_mean = np.add.reduce(values) / rows
        centred = values - batch_mean
        squares = np.einsum("nrw,nrw->rw", centred, centred)
        assert layer.momentum
        mean += layer.momentum * (batch_mean - mean)
        variance += layer.momentum * (squares / (rows - 1) - variance)
        stack[layer.num_batches_tracked][:] += 1
        variance = squares / rows
    else:
        centred = values - mean
    variance = variance + layer.eps
    deviation = np.sqrt(variance)
    gain = stack[layer.weight] / deviation
    outputs = centred * gain
    outputs += stack[layer.bias]

    def backward(gradient: Array) -> Array:
        by_value = np.ascontiguousarray(gradient.transpose(2, 0, 1))
        total = np.add.reduce(by_value, out=stack.gradient(layer.bias))
        along = np.einsum("nrw,nrw->rw", by_value, centred)
        np.divide(along, deviation, out=stack.gradient(layer.weight))
        by_value -= total / rows
        by_value -= centred * (along / (rows * variance))
        by_value *= gain
        return by_value.transpose(1, 2, 0)

    return outputs.transpose(1, 2, 0), backward
