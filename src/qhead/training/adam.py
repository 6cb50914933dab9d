"""Torch's Adam at a fraction of its overhead, which for heads this small is most of a step."""

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class FlatAdam:
    """Keeps all the parameters in one vector, so that a step is a single fused update.

    Calls the function behind `torch.optim.Adam`, whose constructor takes seconds of imports.
    """

    def __init__(self, parameters: list[nn.Parameter], learning_rate: float) -> None:
        self.parameters = parameters
        self.learning_rate = learning_rate
        self.values = nn.utils.parameters_to_vector(parameters).detach()
        nn.utils.vector_to_parameters(self.values, parameters)
        self.mean = torch.zeros_like(self.values)
        self.mean_square = torch.zeros_like(self.values)
        self.steps = torch.zeros(())

    def descend(self, loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.parameters)
        adam(
            [self.values],
            [torch.cat([gradient.reshape(-1) for gradient in gradients])],
            [self.mean],
            [self.mean_square],
            [],
            [self.steps],
            fused=True,
            lr=self.learning_rate,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            weight_decay=0.0,
            amsgrad=False,
            maximize=False,
        )
