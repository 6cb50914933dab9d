"""Heads of one shape, as arrays whose first axis is the run."""

from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

Array = NDArray[Any]
# Takes the loss's gradient by a layer's outputs, which it may overwrite. It stores the gradients by
# the layer's weights in the stack, and returns that by its inputs.
Backward = Callable[[Array], Array]


class Stack:
    """`stack[tensor]` holds every run's value of a parameter or buffer of `head`.

    `head` gives the shape alone. The trained values are views of the one vector `trained`, and
    `stack.gradient(parameter)` is the same view of `gradients`.
    """

    def __init__(
        self, head: nn.Module, values: Sequence[Array], noise: Sequence[np.random.Generator]
    ) -> None:
        self.head, self.noise = head, noise  # each run's source of dropout and shots
        self.training = True
        self.features: Array | None = None
        self._values = dict(zip(head.state_dict(keep_vars=True).values(), values, strict=True))
        shapes = {key: array.shape for key, array in self._values.items() if key.requires_grad}
        self.trained = np.concatenate([self._values[key].ravel() for key in shapes])
        self.gradients = np.zeros_like(self.trained)
        self._gradients, start = {}, 0
        for key, shape in shapes.items():
            place = slice(start, start := start + self._values[key].size)
            self._values[key] = self.trained[place].reshape(shape)
            self._gradients[key] = self.gradients[place].reshape(shape)

    @classmethod
    def of(cls, heads: Sequence[nn.Module], noise: Sequence[np.random.Generator]) -> Self:
        columns = zip(*map(arrays_of, heads), strict=True)
        return cls(heads[0], [np.stack(column) for column in columns], noise)

    def __getitem__(self, tensor: Tensor | None) -> Array:
        return self._values[tensor]

    def gradient(self, parameter: Tensor | None) -> Array:
        return self._gradients[parameter]

    def __call__(self, features: Array) -> tuple[Array, Backward]:
        """`(runs, inputs, rows)` to logits `(runs, classes, rows)`."""
        self.features = features
        return forward(self.head, self, features)

    def take(self, runs: Sequence[int]) -> "Stack":
        """A copy of these runs."""
        values = [array[runs] for array in self._values.values()]
        return Stack(self.head, values, [self.noise[run] for run in runs])

    def owners(self) -> NDArray[np.intp]:
        """The run that each number of `trained` belongs to."""
        runs = np.arange(len(self.noise))
        return np.concatenate([runs.repeat(key.numel()) for key in self._gradients])

    def copy_out(self, run: int, arrays: Sequence[Array]) -> None:
        """Write one run's values over `arrays_of` its head."""
        for array, stacked in zip(arrays, self._values.values(), strict=True):
            array[...] = stacked[run]


@singledispatch
def forward(layer: nn.Module, stack: Stack, inputs: Array) -> tuple[Array, Backward]:
    """What `layer` computes, for every run at once. `passes/` has a version for each layer."""
    raise TypeError(f"{type(layer).__name__} has no stacked pass in qhead.training.passes.")


def arrays_of(head: nn.Module) -> list[Array]:
    """They share the head's memory."""
    return [tensor.numpy() for tensor in head.state_dict().values()]
