"""What all heads have in common."""

from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

ROWS_AT_ONCE = 4096


class Head(nn.Module):
    """Maps features `(rows, inputs)` to logits `(rows, classes)`."""

    @property
    def trained_parameters(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.parameters() if parameter.requires_grad]

    @property
    def size(self) -> int:
        return sum(parameter.numel() for parameter in self.trained_parameters)

    @torch.no_grad()
    def logits(self, features: Tensor) -> Tensor:
        """For any number of rows. Leaves the head in evaluation mode."""
        self.eval()
        return torch.cat([self(rows) for rows in features.split(ROWS_AT_ONCE)])

    def probabilities(self, features: NDArray[np.floating]) -> NDArray[np.floating]:
        dtype = next(iter(self.state_dict().values())).dtype
        return self.logits(torch.tensor(features, dtype=dtype)).softmax(dim=1).numpy()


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
