"""The same bytes from the same seed, whatever the caller has done to torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

import torch

_GENERATOR_LOCK = RLock()  # all threads share one generator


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
