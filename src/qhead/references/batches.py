"""Texts to batches that cost no more arithmetic than they must."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

# Rows are sorted by length within a random pool of this many batches.
BATCHES_A_POOL = 50
# Where the last feed-forward block begins, in architectures that classify from the first token.
LAST_FEED_FORWARD = {
    "bert": "encoder.layer.{}.intermediate",
    "distilbert": "transformer.layer.{}.ffn",
}


class Tokens:
    """Texts or pairs, tokenised once and padded a batch at a time."""

    def __init__(self, tokenizer: Any, inputs: pd.DataFrame, max_tokens: int) -> None:
        columns = (inputs[column].tolist() for column in inputs)
        self._tokenizer = tokenizer
        self._fields = tokenizer(*columns, truncation=True, max_length=max_tokens)
        self.lengths = np.array([len(ids) for ids in self._fields["input_ids"]])

    def batch(self, rows: NDArray[np.intp], device: torch.device) -> Any:
        fields = {name: [values[row] for row in rows] for name, values in self._fields.items()}
        return self._tokenizer.pad(fields, return_tensors="pt").to(device)

    def by_length(self, rows: NDArray[np.intp], size: int) -> list[NDArray[np.intp]]:
        return _chunks(rows[np.argsort(self.lengths[rows], kind="stable")], size)

    def epoch(self, size: int, rng: np.random.Generator) -> list[NDArray[np.intp]]:
        """Every row once, in shuffled batches of like length."""
        pools = _chunks(rng.permutation(len(self.lengths)), size * BATCHES_A_POOL)
        batches = [batch for pool in pools for batch in self.by_length(pool, size)]
        return [batches[index] for index in rng.permutation(len(batches))]


def skip_unread_tokens(model: Any) -> None:
    """Run the last feed-forward block on the first token alone: the classifier reads no other."""
    if path := LAST_FEED_FORWARD.get(model.config.model_type):
        block = model.base_model.get_submodule(path.format(model.config.num_hidden_layers - 1))
        block.register_forward_pre_hook(lambda _, inputs: inputs[0][:, :1])


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _chunks(rows: NDArray[np.intp], size: int) -> list[NDArray[np.intp]]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
