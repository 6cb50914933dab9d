"""Layers that make, transform and pool sequences `(runs, width, steps, rows)`."""

from functools import partial
from math import sqrt

import numpy as np
from torch import nn

from qhead.training.layers import MeanStep, Positions, SelfAttention, Steps
from qhead.training.passes.dense import affine
from qhead.training.stack import Array, Backward, Stack, forward


@forward.register
def _steps(layer: Steps, stack: Stack, features: Array) -> tuple[Array, Backward]:
    runs, inputs, rows = features.shape
    padded = np.zeros((runs, layer.count * layer.width, rows), features.dtype)
    padded[:, :inputs], back = forward(layer.rescale, stack, features)
    steps = padded.reshape(runs, layer.count, layer.width, rows).swapaxes(1, 2)
    return steps, lambda gradient: back(gradient.swapaxes(1, 2).reshape(padded.shape)[:, :inputs])


@forward.register
def _unflatten(layer: nn.Unflatten, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    outputs = inputs.reshape(len(inputs), *layer.unflattened_size, -1)
    return outputs, lambda gradient: gradient.reshape(inputs.shape)


@forward.register
def _flatten(layer: nn.Flatten, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    outputs = inputs.reshape(len(inputs), -1, inputs.shape[3])
    return outputs, lambda gradient: np.ascontiguousarray(gradient).reshape(inputs.shape)


@forward.register
def _mean_step(layer: MeanStep, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    steps = inputs.shape[2]
    mean = np.einsum("rwsn->rwn", inputs) / steps
    return mean, lambda gradient: (gradient / steps)[:, :, None].repeat(steps, axis=2)


@forward.register
def _positions(layer: Positions, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    def backward(gradient: Array) -> Array:
        np.einsum("rwsn->rsw", gradient, out=stack.gradient(layer.vectors))
        return gradient

    return inputs + stack[layer.vectors].mT[..., None], backward


@forward.register
def _convolution(layer: nn.Conv1d, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    runs, channels, steps, rows = inputs.shape
    size, stride, padding = layer.kernel_size[0], layer.stride[0], int(layer.padding[0])
    padded = np.zeros((runs, channels, steps + 2 * padding, rows), inputs.dtype)
    padded[:, :, padding : padding + steps] = inputs
    places = np.arange(size)[:, None] + np.arange(0, padded.shape[2] - size + 1, stride)
    windows = padded.take(places, axis=2)
    outputs, back = affine(
        layer.weight, layer.bias, stack, windows.reshape(runs, channels * size, -1, rows)
    )

    def backward(gradient: Array) -> Array:
        by_window, by_padded = back(gradient).reshape(windows.shape), np.zeros_like(padded)
        for tap in range(size):
            by_padded[:, :, tap : places[tap, -1] + 1 : stride] += by_window[:, :, tap]
        return by_padded[:, :, padding : padding + steps]

    return outputs, backward


@forward.register
def _layer_norm(layer: nn.LayerNorm, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    width, weight = inputs.shape[1], stack[layer.weight][:, :, None, None]

    def mean_product(a: Array, b: Array) -> Array:
        return np.einsum("rwsn,rwsn->rsn", a, b)[:, None] / width

    normal = inputs - inputs.sum(axis=1, keepdims=True) / width
    gain = 1 / np.sqrt(mean_product(normal, normal) + layer.eps)
    normal *= gain

    def backward(gradient: Array) -> Array:
        np.einsum("rwsn->rw", gradient, out=stack.gradient(layer.bias))
        np.einsum("rwsn,rwsn->rw", gradient, normal, out=stack.gradient(layer.weight))
        gradient *= weight
        gradient -= gradient.sum(axis=1, keepdims=True) / width
        gradient -= normal * mean_product(gradient, normal)
        gradient *= gain
        return gradient

    return normal * weight + stack[layer.bias][:, :, None, None], backward


@forward.register
def _attention(layer: SelfAttention, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    runs, _, steps, rows = inputs.shape
    projected, back_in = affine(layer.in_proj_weight, layer.in_proj_bias, stack, inputs)
    parts = projected.reshape(runs, 3, layer.num_heads, layer.head_dim, steps, rows)
    queries, keys, values = parts.swapaxes(0, 1)
    contract = partial(np.einsum, optimize=steps > 12)  # matrix products repay long sequences
    # Step i attends to step j, in head h of width d.
    shares = contract("rhdin,rhdjn->rhjin", queries, keys) / sqrt(layer.head_dim)
    shares -= shares.max(axis=2, keepdims=True)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=2, keepdims=True)
    found = contract("rhjin,rhdjn->rhdin", shares, values)
    outputs, back_out = forward(layer.out_proj, stack, found.reshape(inputs.shape))

    def backward(gradient: Array) -> Array:
        by_found, by_part = back_out(gradient).reshape(found.shape), np.empty_like(parts)
        by_score = contract("rhdin,rhdjn->rhjin", by_found, values)
        by_score -= (by_score * shares).sum(axis=2, keepdims=True)
        by_score *= shares / sqrt(layer.head_dim)
        contract("rhjin,rhdjn->rhdin", by_score, keys, out=by_part[:, 0])
        contract("rhjin,rhdin->rhdjn", by_score, queries, out=by_part[:, 1])
        contract("rhjin,rhdin->rhdjn", shares, by_found, out=by_part[:, 2])
        return gradient + back_in(by_part)

    return inputs + outputs, backward
