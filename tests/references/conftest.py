"""Tiny transformers, built here, and a task that they can learn in a few steps."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from empty_cache import cache  # noqa: F401
from qhead.references.settings import FinetuneSettings, Reference
from qhead.tables.dataset import Dataset
from qhead.tables.schema import Schema

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "red", "blue", "cup", "hat", "pen"]
SIZES = {"vocab_size": len(WORDS), "num_hidden_layers": 2, "num_attention_heads": 2}


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A reference for each architecture. Like the real ones, they come without a classifier."""
    torch.manual_seed(0)
    bert = transformers.BertConfig(hidden_size=64, intermediate_size=128, **SIZES)
    distilbert = transformers.DistilBertConfig(dim=64, hidden_dim=128, **SIZES)
    references = {}
    for config, tokenizer in [
        (bert, transformers.BertTokenizer),
        (distilbert, transformers.DistilBertTokenizer),
    ]:
        folder = tmp_path_factory.mktemp(config.model_type)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
        tokenizer(vocab={word: index for index, word in enumerate(WORDS)}).save_pretrained(folder)
        references[config.model_type] = Reference(
            name=str(folder), revision="0" * 40, datasets=["toy"]
        )
    return references


@pytest.fixture(scope="session")
def dataset():
    """The label is the colour in the second text."""
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=128)
    rows = {
        "split": ["train"] * 80 + ["validation"] * 18 + ["test"] * 30,
        "label": labels,
        "input_0": [" ".join(rng.choice(WORDS[7:], rng.integers(1, 6))) for _ in labels],
        "input_1": [" ".join([WORDS[5 + label]] * 3) for label in labels],
    }
    schema = Schema(kind="pair", columns=("a", "b"), label="label", classes=("red", "blue"))
    return Dataset(pd.DataFrame(rows), schema)


@pytest.fixture(scope="session")
def settings():
    return FinetuneSettings(epochs=4, batch_size=12, learning_rate=0.003)
