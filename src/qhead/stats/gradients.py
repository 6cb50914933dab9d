"""How much a circuit's gradient varies between random starts. It vanishes on a barren plateau."""

from collections.abc import Callable

import numpy as np
import torch

from qhead.circuits.description import Circuit
from qhead.circuits.fast.simulator import Simulator

DRAWS = 200
# Angles anywhere, and where training starts them.
STARTS: dict[str, Callable[[np.random.Generator, tuple[int, int]], np.ndarray]] = {
    "uniform": lambda random, shape: random.uniform(-np.pi, np.pi, shape),
    "near_zero": lambda random, shape: random.normal(0, 0.01, shape),
}


def gradient_variance(circuit: Circuit, start: str) -> dict[str, float]:
    """Of the first wire's <Z> by each angle, over draws of the angles and one uniform input."""
    random, simulator = np.random.default_rng(0), Simulator(circuit)
    inputs = torch.tensor(random.uniform(-np.pi, np.pi, (DRAWS, 1, circuit.inputs)))
    weights = torch.tensor(STARTS[start](random, (DRAWS, circuit.weight_count)), requires_grad=True)
    (gradients,) = torch.autograd.grad(simulator(inputs, weights)[:, 0, 0].sum(), weights)
    variances = gradients.numpy().var(axis=0, ddof=1)
    return {"draws": DRAWS, "mean": float(variances.mean()), "largest": float(variances.max())}
