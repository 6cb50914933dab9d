"""The few layers that heads need beyond torch's own. `passes/` runs each on a stack of runs."""

from math import ceil, log, pi

import torch
from torch import Tensor, nn


class QuarterTurn(nn.Module):
    """Squashes any value to an angle within a quarter turn of zero."""

    def forward(self, values: Tensor) -> Tensor:
        return torch.tanh(values) * (pi / 2)


class Average(nn.ModuleList):
    """The logarithm of its members' mean probabilities."""

    def forward(self, features: Tensor) -> Tensor:
        votes = torch.stack([member(features) for member in self]).log_softmax(dim=2)
        return votes.logsumexp(dim=0) - log(len(votes))


class Readout(nn.Linear):
    """Logits from the log-odds of each class against the first."""

    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__(inputs, classes - 1)
        nn.init.zeros_(self.bias)

    def forward(self, measured: Tensor) -> Tensor:
        return nn.functional.pad(super().forward(measured), (1, 0))


class Steps(nn.Module):
    """Reads the features as a short sequence `(rows, steps, width)`, padded with zeros.

    Features can be tiny. The other heads rescale theirs in a BatchNorm, so these get one too.
    """

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.count, self.width = ceil(inputs / width), width
        self.rescale = nn.BatchNorm1d(inputs)

    def forward(self, features: Tensor) -> Tensor:
        padding = self.count * self.width - features.shape[1]
        padded = nn.functional.pad(self.rescale(features), (0, padding))
        return padded.unflatten(1, (self.count, self.width))


class Positions(nn.Module):
    """Adds a trained vector to each step."""

    def __init__(self, steps: int, width: int) -> None:
        super().__init__()
        self.vectors = nn.Parameter(0.1 * torch.randn(steps, width))

    def forward(self, steps: Tensor) -> Tensor:
        return steps + self.vectors


class SelfAttention(nn.MultiheadAttention):
    """Adds to each step what it finds by attending to them all."""

    def forward(self, steps: Tensor) -> Tensor:  # type: ignore[override]
        return steps + super().forward(steps, steps, steps, need_weights=False)[0]


class MeanStep(nn.Module):
    def forward(self, steps: Tensor) -> Tensor:
        return steps.mean(dim=1)


class LastOfLSTM(nn.LSTM):
    def forward(self, steps: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(steps)[0][:, -1]


class LastOfGRU(nn.GRU):
    def forward(self, steps: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(steps)[0][:, -1]
