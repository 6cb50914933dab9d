"""The frozen network. Importing this module imports torch and sentence-transformers."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

import numpy as np
import torch
from joblib import cpu_count
from numpy.typing import NDArray
from safetensors import SafetensorError
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from sentence_transformers.util import batch_to_device
from transformers.utils import logging as transformers_logging

from qhead.base.errors import QheadError
from qhead.base.quiet import no_warnings
from qhead.features.settings import EncoderSettings
from qhead.features.store import Embedded

CPU_BATCH_TOKENS = 768
GPU_BATCH_TOKENS = 16_384
MAX_THREADS = 16
TEXTS_MEASURED_AT_ONCE = 512


class Transformer:
    def __init__(self, folder: Path, settings: EncoderSettings) -> None:
        try:
            with no_warnings(), _no_progress_bars():
                model = SentenceTransformer(str(folder), local_files_only=True)
        except (OSError, ValueError, TypeError, SafetensorError) as error:
            reason = str(error).strip().splitlines()[0]
            raise QheadError(
                f"encoder.name: sentence-transformers cannot load {settings.name}. Name a model, "
                f"or a folder written by SentenceTransformer.save.\nReason: {reason}"
            ) from None
        if settings.pooling == "first_token":
            model = _pool_first_token(model, settings.name)
        self.model = model.float().eval()
        self.max_tokens = _limit_tokens(model, settings)
        self.parameters = sum(weights.numel() for weights in model.parameters())
        self._prompt = model.prompts.get(model.default_prompt_name or "") or ""
        self._tokenizer_lock = Lock()  # a tokenizer keeps its options as shared state

    def batches(self, texts: Sequence[str]) -> Iterator[list[Embedded]]:
        """Embed distinct texts, longest first.

        Each batch runs on one torch thread, so no sum's order depends on the number of cores.
        """
        on_cpu = self.model.device.type == "cpu"
        lengths = dict(zip(texts, self._lengths(texts), strict=True))
        limit = self.max_tokens or max(lengths.values(), default=0)
        kept = {text: min(length, limit) for text, length in lengths.items()}
        plan = plan_batches(kept, CPU_BATCH_TOKENS if on_cpu else GPU_BATCH_TOKENS, pad=not on_cpu)
        with _single_threaded_workers(min(cpu_count(), MAX_THREADS) if on_cpu else 1) as pool:
            for batch, vectors in zip(plan, pool.map(self._forward, plan), strict=True):
                yield [
                    Embedded(text, vector, lengths[text] > limit)
                    for text, vector in zip(batch, vectors, strict=True)
                ]

    def _lengths(self, texts: Sequence[str]) -> Iterator[int]:
        """Tokens in each text, counted to one past the limit."""
        if self.max_tokens is None:
            yield from (len(text.split()) for text in texts)
            return
        for start in range(0, len(texts), TEXTS_MEASURED_AT_ONCE):
            chunk = [self._prompt + text for text in texts[start : start + TEXTS_MEASURED_AT_ONCE]]
            with self._tokenizer_lock:
                tokens = self.model.tokenizer(
                    chunk, truncation=True, max_length=self.max_tokens + 1
                )
            yield from map(len, tokens["input_ids"])

    def _forward(self, texts: list[str]) -> NDArray[np.float32]:
        with self._tokenizer_lock:
            tokens = self.model.preprocess(texts, prompt=self._prompt or None)
        with torch.inference_mode():
            output = self.model(batch_to_device(tokens, self.model.device))
        # A first token is a view, which would keep every other token's vector alive.
        return output["sentence_embedding"].cpu().numpy().copy()


def plan_batches(lengths: dict[str, int], tokens: int, *, pad: bool) -> list[list[str]]:
    """Batches of about `tokens` tokens; without `pad`, of equally long texts.

    Planning what is left after the first few batches gives the remaining ones again, so an
    interrupted run resumes with the same arithmetic.
    """
    batches: list[list[str]] = []
    width = 0
    for text in sorted(lengths, key=lambda text: -lengths[text]):
        fits = batches and (len(batches[-1]) + 1) * max(width, 1) <= tokens
        if fits and (pad or lengths[text] == width):
            batches[-1].append(text)
        else:
            batches.append([text])
            width = lengths[text]
    return batches


def _pool_first_token(model: SentenceTransformer, name: str) -> SentenceTransformer:
    network = model[0]
    if not isinstance(network, modules.Transformer):
        raise QheadError(f"{name} is not a transformer. Set encoder.pooling to model.")
    pooling = modules.Pooling(network.get_embedding_dimension(), "cls")
    return SentenceTransformer(modules=[network, pooling])


def _limit_tokens(model: SentenceTransformer, settings: EncoderSettings) -> int | None:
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


@contextmanager
def _single_threaded_workers(count: int) -> Iterator[ThreadPoolExecutor]:
    before = torch.get_num_threads()
    pool = ThreadPoolExecutor(count, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(before)


@contextmanager
def _no_progress_bars() -> Iterator[None]:
    had_bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        if had_bars:
            transformers_logging.enable_progress_bar()
