"""Adam for a stack, with a learning rate for each run."""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from qhead.training.stack import Stack

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
# Numbers updated at a time, so that a large head's stay in the processor's cache.
PIECE = 2**15


class Adam:
    """Torch's Adam with its defaults, in fewer passes: the moments are sums, not means."""

    def __init__(self, stack: Stack, rates: Sequence[float]) -> None:
        self.stack, self.steps = stack, 0
        self.rates = np.array(rates, stack.trained.dtype)[stack.owners()]
        self.first, self.second = np.zeros_like(self.rates), np.zeros_like(self.rates)

    def step(self) -> None:
        """Uses up the stack's gradients."""
        self.steps += 1
        spread = sqrt((1 - BETA2**self.steps) / (1 - BETA2))
        size = spread * (1 - BETA1) / (1 - BETA1**self.steps)
        vectors = self.stack.trained, self.stack.gradients, self.first, self.second, self.rates
        for start in range(0, len(self.rates), PIECE):
            values, work, first, second, rates = (v[start : start + PIECE] for v in vectors)
            first *= BETA1
            first += work
            second *= BETA2
            second += np.square(work, out=work)
            np.sqrt(second, out=work)
            work += EPSILON * spread
            np.divide(first, work, out=work)
            work *= rates
            work *= size
            values -= work
        if self.steps % 64 == 0:
            # A dead unit's moment decays into subnormal numbers, which are slow to compute with.
            self.first[np.abs(self.first) < 1e-30] = 0

    def keep(self, runs: Sequence[int]) -> None:
        """Go on with these runs alone, which must be in order, on a new `stack`."""
        kept = np.isin(self.stack.owners(), runs)
        self.rates, self.first, self.second = self.rates[kept], self.first[kept], self.second[kept]
        self.stack = self.stack.take(runs)
