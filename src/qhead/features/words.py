"""Splitting a text into words, and weighting each by how rare it is in the training texts."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from math import fsum, log
from zlib import crc32

import numpy as np

from qhead.features.rows import State

WORD = re.compile(r"\d+(?:[.,]\d+)+|\w+")
MAX_WORDS = 128  # aligning two texts takes quadratic time
# Both texts of a training pair count toward their own words. Treating all words up to this count
# as unseen makes training rows look like new ones.
RARE = 3


def split_words(text: str) -> list[str]:
    return [match[0] for match in islice(WORD.finditer(text), MAX_WORDS)]


def fit_weights(texts: Collection[str]) -> State:
    """Inverse document frequencies, scaled so that a rare word has 1, by a hash of the word."""
    counts = Counter(key for text in texts for key in {_key(w.lower()) for w in split_words(text)})
    keys = sorted(key for key, count in counts.items() if count > RARE)
    weights = [log(len(texts) / counts[key]) / log(len(texts) / RARE) for key in keys]
    return {"word_keys": np.array(keys, np.int64), "word_weights": np.array(weights, np.float64)}


@dataclass(frozen=True)
class Sentence:
    words: list[str]  # lower-cased
    weights: dict[str, float]  # of each distinct word
    names: set[str]  # capitalised other than at the start
    breaks: int  # sentence ends within the text

    def weight(self, words: Collection[str]) -> float:
        # An exact sum, because the order of a set changes from one process to the next.
        return fsum(map(self.weights.__getitem__, words))


class Reader:
    def __init__(self, state: State) -> None:
        keys, weights = state["word_keys"].tolist(), state["word_weights"].tolist()
        self._weights = dict(zip(keys, weights, strict=True))

    def read(self, text: str) -> Sentence:
        written = split_words(text)
        words = [word.lower() for word in written]
        return Sentence(
            words,
            weights={word: self._weights.get(_key(word), 1.0) for word in words},
            names={word.lower() for word in written[1:] if word[0].isupper() and len(word) > 1},
            breaks=len(re.findall(r"[.?!]\s+\w", text)),
        )


def _key(word: str) -> int:
    return crc32(word.encode())
