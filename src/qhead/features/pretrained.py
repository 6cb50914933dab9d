"""Loading an encoder as its files declare it, and refusing one that would give empty vectors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from sentence_transformers.util import batch_to_device
from transformers import PreTrainedModel
from transformers.utils import logging as transformers_logging

from qhead.base.errors import QheadError
from qhead.base.quiet import no_warnings
from qhead.features.encoder_settings import EncoderSettings

SAME_START = ("a", "a text that goes on")


def load(folder: Path, settings: EncoderSettings) -> SentenceTransformer:
    try:
        with no_warnings(), _no_progress_bars():
            model = SentenceTransformer(str(folder), local_files_only=True)
            model.preprocess(SAME_START[:1])
    except (OSError, ValueError, TypeError, RuntimeError, SafetensorError) as error:
        reason = str(error).strip().splitlines()[0]
        raise QheadError(
            f"encoder.name: sentence-transformers cannot load {settings.name}. Name a model, "
            f"or a folder written by SentenceTransformer.save.\nReason: {reason}"
        ) from None
    model.float().eval()
    if settings.dimensions == "all":
        model.truncate_dim = None
    if settings.pooling == "first_token":
        model = _pool_first_token(model, settings.name)
    if lacking := _missing_weights(model) or _missing_vocabulary(model):
        raise QheadError(
            f"encoder.name: the files of {settings.name} lack {lacking}, so its vectors would "
            "mean nothing. Download or save the whole model again."
        )
    return model


def limit_tokens(model: SentenceTransformer, settings: EncoderSettings) -> int | None:
    """Apply the limit and return it. Models of static word vectors have none."""
    if model.transformers_model is None:
        return None
    own = model.max_seq_length or 0
    positions = getattr(model.config, "max_position_embeddings", 0)
    most = max(own, positions - positions % 8)  # RoBERTa declares 514 and reads 512
    limit = settings.max_tokens or own
    if limit > most:
        raise QheadError(
            f"encoder.max_tokens is {limit}, but {settings.name} reads at most {most}. Lower it."
        )
    model.max_seq_length = limit
    return limit


def _pool_first_token(model: SentenceTransformer, name: str) -> SentenceTransformer:
    network = model[0]
    if not isinstance(network, modules.Transformer):
        raise QheadError(f"{name} is not a transformer. Set encoder.pooling to model.")
    with no_warnings():
        model = SentenceTransformer(
            modules=[network, modules.Pooling(network.get_embedding_dimension(), "cls")],
            prompts={key: prompt or "" for key, prompt in model.prompts.items()},
            default_prompt_name=model.default_prompt_name,
            truncate_dim=model.truncate_dim,
        )
    short, long = (model.encode(text, show_progress_bar=False) for text in SAME_START)
    if np.linalg.norm(short - long) <= 1e-5 * np.linalg.norm(short):
        raise QheadError(
            f"encoder.pooling: {name} is a causal model, whose first token sees none of the text "
            "after it. Set encoder.pooling to model."
        )
    return model


def _missing_weights(model: SentenceTransformer) -> str | None:
    """Weights that transformers made up and the vectors depend on, unlike BERT's pooler."""
    made_up = {
        name: weights
        for network in model.modules()
        if isinstance(network, PreTrainedModel)
        for name, weights in network.named_parameters()
        # Its mark on what it read from a file. sentence-transformers passes on no other account.
        if not getattr(weights, "_is_hf_initialized", False)
    }
    if not made_up:
        return None
    tokens = batch_to_device(model.preprocess(SAME_START[1:]), model.device)
    with torch.enable_grad():
        total = model(tokens)["sentence_embedding"].sum()
        gradients = torch.autograd.grad(total, [*made_up.values()], allow_unused=True)
    used = [name for name, gradient in zip(made_up, gradients, strict=True) if gradient is not None]
    return f"{len(used)} of its weights, such as {used[0]}" if used else None


def _missing_vocabulary(model: SentenceTransformer) -> str | None:
    """Without a tokenizer's files, transformers makes one that reads every word as unknown."""
    if model.transformers_model is None:
        return None
    tokenizer = model.tokenizer
    return "a vocabulary" if len(tokenizer) <= len(tokenizer.all_special_ids) else None


@contextmanager
def _no_progress_bars() -> Iterator[None]:
    had_bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        if had_bars:
            transformers_logging.enable_progress_bar()
