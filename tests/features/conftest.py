import string

import pytest

from empty_cache import cache  # noqa: F401


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    """A plain BERT with random weights, which reads one letter a token."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=48,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=64,
        initializer_range=0.2,
    )
    folder = tmp_path_factory.mktemp("bert")
    torch.manual_seed(0)
    BertModel(config).save_pretrained(folder)
    BertTokenizer({token: index for index, token in enumerate(tokens)}).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def texts():
    import numpy as np

    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list(string.ascii_lowercase), 4)) for _ in range(80)]
    sentences = (" ".join(rng.choice(words, rng.integers(3, 10))) for _ in range(600))
    return list(dict.fromkeys(sentences))
