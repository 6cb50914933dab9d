"""Gradients as a device must find them: by running the circuit again at shifted values."""

from collections.abc import Callable, Iterator
from math import pi
from typing import Any

import torch
from torch import Tensor

from qhead.circuits.angles import unit_rows
from qhead.circuits.description import Circuit
from qhead.circuits.fast.derivatives import refuse_second_derivatives

# From inputs and weights to the outputs.
Run = Callable[[Tensor, Tensor], Tensor]


class ParameterShift:
    """Gives gradients to `measure`, which runs an `Unshared` circuit and need have none."""

    def __init__(self, circuit: Circuit, measure: Run) -> None:
        self.measure = measure
        self.amplitudes = circuit.start == "amplitudes"

    def __call__(self, inputs: Tensor, weights: Tensor) -> Tensor:
        return _Shifted.apply(self, unit_rows(inputs) if self.amplitudes else inputs, weights)

    def by_weight(self, inputs: Tensor, weights: Tensor) -> Iterator[Tensor]:
        """The derivative of the outputs, `(batch, outputs)`, by each weight in turn."""
        for step in _axes(weights, pi / 2):
            yield (self.measure(inputs, weights + step) - self.measure(inputs, weights - step)) / 2

    def by_input(self, inputs: Tensor, weights: Tensor) -> Iterator[Tensor]:
        for step in _axes(inputs, 1 if self.amplitudes else pi / 2):
            above = self.measure(inputs + step, weights)
            below = self.measure(inputs - step, weights)
            if self.amplitudes:
                # An output is a quadratic form in the amplitudes, so a central difference is exact
                # once it undoes the normalising of each shifted row, |x +- e|^2 = 2 (1 +- x.e).
                amplitude = (inputs @ step)[:, None]
                yield (1 + amplitude) * above - (1 - amplitude) * below
            else:
                yield (above - below) / 2


def _axes(values: Tensor, length: float) -> Iterator[Tensor]:
    for index in range(values.shape[-1]):
        step = values.new_zeros(values.shape[-1])
        step[index] = length
        yield step


class _Shifted(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rule: ParameterShift, inputs: Tensor, weights: Tensor) -> Tensor:
        ctx.rule = rule
        ctx.save_for_backward(inputs, weights)
        return rule.measure(inputs.detach(), weights.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor]:
        refuse_second_derivatives()
        inputs, weights = (tensor.detach() for tensor in ctx.saved_tensors)
        by_input, by_weight = torch.zeros_like(inputs), torch.zeros_like(weights)
        if ctx.needs_input_grad[1]:
            for index, slope in enumerate(ctx.rule.by_input(inputs, weights)):
                by_input[:, index] = (slope * gradient).sum(dim=1)
        if ctx.needs_input_grad[2]:
            for index, slope in enumerate(ctx.rule.by_weight(inputs, weights)):
                by_weight[index] = (slope * gradient).sum()
        return None, by_input, by_weight
