"""Heads that are solved rather than trained, and so need no seed."""

import torch
from torch import Tensor, nn

from qhead.models.head import Head
from qhead.models.settings import Design


class Majority(Head):
    """Gives every row the training set's class shares."""

    shares: Tensor

    def __init__(self, design: Design, inputs: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("shares", torch.full((classes,), 1 / classes))

    def forward(self, features: Tensor) -> Tensor:
        return self.shares.log().expand(len(features), -1)


class Logistic(Head):
    """Log-odds of each class against the first."""

    def __init__(self, design: Design, inputs: int, classes: int) -> None:
        super().__init__()
        self.odds = nn.Linear(inputs, classes - 1)

    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.pad(self.odds(features), (1, 0))
