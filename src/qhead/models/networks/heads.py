"""Each network as plain torch modules. Their names are those of the saved weights.

On 40 features, each classical head has about as many parameters as a hybrid on 10 qubits.
"""

from collections import OrderedDict
from itertools import pairwise
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn

from qhead.models.model import Floats
from qhead.training.layers import (
    Average,
    LastOfGRU,
    LastOfLSTM,
    MeanStep,
    Positions,
    SelfAttention,
    Steps,
)

ROWS_AT_ONCE = 4096
STEP_WIDTH = 8  # features to one step of a sequence


class Head(nn.Sequential):
    """Maps features `(rows, inputs)` to logits `(rows, classes)`."""

    @classmethod
    def of(cls, **parts: nn.Module) -> "Head":
        return cls(OrderedDict(parts))

    @property
    def size(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters() if parameter.requires_grad)

    @torch.no_grad()
    def logits(self, features: Tensor) -> Tensor:
        """For any number of rows. Leaves the head in evaluation mode."""
        self.eval()
        return torch.cat([self(rows) for rows in features.split(ROWS_AT_ONCE)])

    def probabilities(self, features: Floats) -> Floats:
        rows = torch.tensor(np.ascontiguousarray(features), dtype=next(self.parameters()).dtype)
        return self.logits(rows).softmax(dim=1).numpy()


def linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def dense(*widths: int) -> list[nn.Module]:
    """Linear, ReLU and BatchNorm from each width to the next."""
    return [
        layer
        for inputs, outputs in pairwise(widths)
        for layer in (linear(inputs, outputs), nn.ReLU(), nn.BatchNorm1d(outputs))
    ]


def mlp(inputs: int, classes: int, hidden: tuple[int, ...]) -> Head:
    widths = (inputs, *hidden)
    return Head.of(layers=nn.Sequential(*dense(*widths), linear(widths[-1], classes)))


def ensemble(inputs: int, classes: int, hidden: tuple[int, ...]) -> Head:
    return Head.of(members=Average(mlp(inputs, classes, hidden) for _ in range(3)))


def lstm(inputs: int, classes: int) -> Head:
    return _recurrent(LastOfLSTM(STEP_WIDTH, 18, batch_first=True), inputs, classes)


def gru(inputs: int, classes: int) -> Head:
    return _recurrent(LastOfGRU(STEP_WIDTH, 21, batch_first=True), inputs, classes)


def _recurrent(cell: nn.RNNBase, inputs: int, classes: int) -> Head:
    out = nn.Sequential(nn.BatchNorm1d(cell.hidden_size), linear(cell.hidden_size, classes))
    return Head.of(steps=Steps(inputs, STEP_WIDTH), cell=cell, out=out)


def attention(inputs: int, classes: int) -> Head:
    steps, width = Steps(inputs, STEP_WIDTH), 16
    return Head.of(
        steps=steps,
        embed=linear(STEP_WIDTH, width),
        positions=Positions(steps.count, width),
        attend=SelfAttention(width, num_heads=2, batch_first=True),
        norm=nn.LayerNorm(width),
        pool=MeanStep(),
        out=nn.Sequential(*dense(width, 32), linear(32, classes)),
    )


def cnn(inputs: int, classes: int) -> Head:
    layers = nn.Sequential(
        nn.BatchNorm1d(inputs),
        nn.Unflatten(1, (1, inputs)),
        nn.Conv1d(1, 8, kernel_size=5, stride=2, padding=2),
        nn.ReLU(),
        nn.Conv1d(8, 16, kernel_size=3, stride=2, padding=1),
        nn.ReLU(),
        nn.Flatten(),
        *dense(16 * ceil(inputs / 4), 10),
        linear(10, classes),
    )
    return Head.of(layers=layers)
