"""The peer's training at its fastest: the whole loop under `jax.jit`, `scan` and `vmap`."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree

from qhead.training.examples import Examples

warnings.filterwarnings("ignore", "Explicitly requested dtype")  # it runs in float32, as ours


def compiled_training(
    log_odds: Callable[[Any, Any], Any],
    first_weights: Callable[[Any], Any],
    rows: Examples,
    *,
    steps: int,
    batch: int,
    rate: float,
    runs: int = 1,
) -> Callable[[], Any]:
    """Adam on cross-entropy, with no validation. The call returns each run's loss at each step.

    `log_odds` takes the weights and a batch of features, and `first_weights` a random key.
    """

    def train(key, features, labels):
        for_weights, for_order = jax.random.split(key)
        start, unravel = ravel_pytree(first_weights(for_weights))

        def loss(weights, chosen):
            odds = log_odds(unravel(weights), features[chosen])
            return jnp.mean(jax.nn.softplus(odds) - labels[chosen] * odds)

        def step(carried, chosen):
            weights, first, second, count = carried
            value, gradient = jax.value_and_grad(loss)(weights, chosen)
            first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
            move = first / (1 - 0.9**count) / (jnp.sqrt(second / (1 - 0.999**count)) + 1e-8)
            return (weights - rate * move, first, second, count + 1), value

        batches = jax.random.randint(for_order, (steps, batch), 0, len(labels))
        return jax.lax.scan(step, (start, 0 * start, 0 * start, 1.0), batches)[1]

    values = jax.random.split(jax.random.key(0), runs), *map(jnp.asarray, rows)
    compiled = jax.jit(jax.vmap(train, in_axes=(0, None, None))).lower(*values).compile()
    work = partial(compiled, *values)
    return lambda: jax.block_until_ready(work())
