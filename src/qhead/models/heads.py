"""From a design and a seed to an untrained head."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock

import torch

from qhead.models.baselines import CNN, MLP, Attention, Ensemble, Recurrent
from qhead.models.head import Head
from qhead.models.hybrid import Hybrid
from qhead.models.rules import Logistic, Majority
from qhead.models.settings import Design

HEADS: dict[str, Callable[[Design, int, int], Head]] = {
    "hybrid": Hybrid,
    "no_circuit": Hybrid,
    "separable": Hybrid,
    "frozen": Hybrid,
    "mlp": MLP,
    "ensemble": Ensemble,
    "lstm": Recurrent,
    "gru": Recurrent,
    "attention": Attention,
    "cnn": CNN,
    "majority": Majority,
    "logistic": Logistic,
    "cosine": Logistic,
}

_GENERATOR_LOCK = RLock()  # all threads share one generator


def build_head(design: Design, inputs: int, classes: int, seed: int) -> Head:
    with repeatable(seed):
        return HEADS[design.kind](design, inputs, classes)


@contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """Seed torch and hold it to one thread, then put both back as the caller had them.

    The thread count changes how sums round, and heads this small only lose time to more.
    """
    with _GENERATOR_LOCK, torch.random.fork_rng(devices=[]):
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        torch.default_generator.manual_seed(seed)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
