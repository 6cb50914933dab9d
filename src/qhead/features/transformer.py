"""The frozen network, run in batches. Importing this imports torch and sentence-transformers."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch
from joblib import cpu_count
from numpy.typing import NDArray

from qhead.features import pretrained
from qhead.features.encoder_settings import EncoderSettings
from qhead.features.store import Embedded

CPU_BATCH_TOKENS = 768
GPU_BATCH_TOKENS = 16_384
MAX_THREADS = 16
TEXTS_MEASURED_AT_ONCE = 128


class Transformer:
    def __init__(self, folder: Path, settings: EncoderSettings) -> None:
        self.model = model = pretrained.load(folder, settings)
        self.max_tokens = pretrained.limit_tokens(model, settings)
        self.parameters = sum(weights.numel() for weights in model.parameters())
        self._prompt = settings.prompt
        if self._prompt is None:
            self._prompt = model.prompts.get(model.default_prompt_name or "")
        # A tokenizer keeps its options as shared state. The rest of `encode` can run on threads.
        model.preprocess = _in_turns(model.preprocess)  # type: ignore[method-assign]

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
        """Tokens in each text with its prompt and chat template, counted to one past the limit."""
        if self.max_tokens is None:
            yield from (len(text.split()) for text in texts)
            return
        longer = {"text": {"max_length": self.max_tokens + 1}}
        for start in range(0, len(texts), TEXTS_MEASURED_AT_ONCE):
            chunk = texts[start : start + TEXTS_MEASURED_AT_ONCE]
            tokens = self.model.preprocess(chunk, self._prompt, processing_kwargs=longer)
            yield from tokens["attention_mask"].sum(dim=1).tolist()

    def _forward(self, texts: list[str]) -> NDArray[np.float32]:
        return self.model.encode(
            texts, prompt=self._prompt, batch_size=len(texts), show_progress_bar=False
        )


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


def _in_turns(function: Callable[..., Any]) -> Callable[..., Any]:
    lock = Lock()

    def locked(*arguments: Any, **options: Any) -> Any:
        with lock:
            return function(*arguments, **options)

    return locked


@contextmanager
def _single_threaded_workers(count: int) -> Iterator[ThreadPoolExecutor]:
    before = torch.get_num_threads()
    pool = ThreadPoolExecutor(count, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(before)
