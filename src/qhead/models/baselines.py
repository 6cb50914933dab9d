"""Classical heads. On 40 features, each has about as many parameters as the paper's hybrid."""

from math import ceil, log

import torch
from torch import Tensor, nn

from qhead.models.head import Head, dense, linear
from qhead.models.settings import Design

STEP_WIDTH = 8  # features to one step of a sequence


class MLP(Head):
    def __init__(self, design: Design, inputs: int, classes: int) -> None:
        super().__init__()
        widths = (inputs, *design.hidden)
        self.layers = nn.Sequential(*dense(*widths), linear(widths[-1], classes))

    def forward(self, features: Tensor) -> Tensor:
        return self.layers(features)


class Ensemble(Head):
    """Three MLPs whose probabilities are averaged."""

    def __init__(self, design: Design, inputs: int, classes: int) -> None:
        super().__init__()
        self.members = nn.ModuleList(MLP(design, inputs, classes) for _ in range(3))

    def forward(self, features: Tensor) -> Tensor:
        votes = torch.stack([member(features) for member in self.members]).log_softmax(dim=2)
        return votes.logsumexp(dim=0) - log(len(votes))


class Steps(nn.Module):
    """Reads the features as a short sequence `(rows, steps, STEP_WIDTH)`, padded with zeros.

    Pair features are tiny. The other heads rescale theirs in a BatchNorm, so these get one too.
    """

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.count = ceil(inputs / STEP_WIDTH)
        self.rescale = nn.BatchNorm1d(inputs)

    def forward(self, features: Tensor) -> Tensor:
        padding = self.count * STEP_WIDTH - features.shape[1]
        padded = nn.functional.pad(self.rescale(features), (0, padding))
        return padded.unflatten(1, (self.count, STEP_WIDTH))


class Recurrent(Head):
    def __init__(self, design: Design, inputs: int, classes: int) -> None:
        super().__init__()
        cell, width = {"lstm": (nn.LSTM, 18), "gru": (nn.GRU, 21)}[design.kind]
        self.steps = Steps(inputs)
        self.cell = cell(STEP_WIDTH, width, batch_first=True)
        self.out = nn.Sequential(nn.BatchNorm1d(width), linear(width, classes))

    def forward(self, features: Tensor) -> Tensor:
        states, _ = self.cell(self.steps(features))
        return self.out(states[:, -1])


class Attention(Head):
    def __init__(self, design: Design, inputs: int, classes: int) -> None:
        super().__init__()
        width = 16
        self.steps = Steps(inputs)
        self.embed = linear(STEP_WIDTH, width)
        self.positions = nn.Parameter(0.1 * torch.randn(self.steps.count, width))
        self.attend = nn.MultiheadAttention(width, num_heads=2, batch_first=True)
        self.norm = nn.LayerNorm(width)
        self.out = nn.Sequential(*dense(width, 32), linear(32, classes))

    def forward(self, features: Tensor) -> Tensor:
        tokens = self.embed(self.steps(features)) + self.positions
        attended, _ = self.attend(tokens, tokens, tokens, need_weights=False)
        return self.out(self.norm(tokens + attended).mean(dim=1))


class CNN(Head):
    def __init__(self, design: Design, inputs: int, classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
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

    def forward(self, features: Tensor) -> Tensor:
        return self.layers(features)
