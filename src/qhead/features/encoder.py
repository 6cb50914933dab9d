"""Texts to vectors. The network is loaded only when some text needs it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from qhead.base.progress import progress
from qhead.features.checkpoint import model_folder, resolve_revision
from qhead.features.encoder_settings import EncoderSettings
from qhead.features.store import Embedded, Store, open_store, store_path

if TYPE_CHECKING:
    from qhead.features.transformer import Transformer

TEXTS_A_COMMIT = 256


class Encoder:
    """`settings` always holds a resolved revision."""

    def __init__(self, settings: EncoderSettings) -> None:
        revision = resolve_revision(settings.name, settings.revision)
        self.settings = EncoderSettings(**settings.model_dump() | {"revision": revision})
        self._store = store_path(self.settings)

    @cached_property
    def transformer(self) -> "Transformer":
        folder = model_folder(self.settings.name, self.settings.revision)
        from qhead.features.transformer import Transformer

        return Transformer(folder, self.settings)

    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        """Vectors of distinct texts, computed afresh. Nothing is written anywhere."""
        return _gather(texts, chain.from_iterable(self.transformer.batches(texts)))[0]

    def embed(self, texts: list[str]) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Vectors of distinct texts through the store, and an account of how they were made."""
        with open_store(self._store) as store:
            known = {found.text for found in store.find(texts)}
            missing = [text for text in texts if text not in known]
            if missing or not store.facts():
                self._fill(store, missing)
            vectors, truncated = _gather(texts, store.fetch(texts))
            counts = {"texts": len(texts), "truncated": truncated}
            return vectors, self.settings.model_dump() | store.facts() | counts

    def _fill(self, store: Store, texts: list[str]) -> None:
        transformer = self.transformer
        store.remember(max_tokens=transformer.max_tokens, parameters=transformer.parameters)
        with progress(None, "Embedding", total=len(texts), unit=" texts") as bar:
            for group in _grouped(transformer.batches(texts)):
                store.add(group)
                bar.update(len(group))


def describe(account: dict[str, Any]) -> str:
    """A line for the user, from the account that `Encoder.embed` gives."""
    texts, cut = account["texts"], account["truncated"]
    if not cut:
        return f"{texts:,} distinct texts, none cut short"
    return (
        f"{texts:,} distinct texts, {cut:,} ({cut / texts:.1%}) cut short at "
        f"{account['max_tokens']} tokens (encoder.max_tokens)"
    )


def _grouped(batches: Iterable[list[Embedded]]) -> Iterator[list[Embedded]]:
    """Whole batches joined, since each commit waits for the disk."""
    group: list[Embedded] = []
    for batch in batches:
        group += batch
        if len(group) >= TEXTS_A_COMMIT:
            yield group
            group = []
    yield group


def _gather(texts: list[str], found: Iterable[Embedded]) -> tuple[NDArray[np.float32], int]:
    """The vectors in the order of `texts`, and the number of texts that were cut short."""
    rows = {text: row for row, text in enumerate(texts)}
    vectors = np.empty((0, 0), np.float32)
    truncated = 0
    for text, vector, was_cut in found:
        if not vectors.size:
            vectors = np.empty((len(texts), len(vector)), np.float32)
        vectors[rows[text]] = vector
        truncated += was_cut
    return vectors, truncated
