"""Synthetic negatives. Ordinary corpora seldom show that the order of words can matter."""

import numpy as np

from qhead.features.comparison import dice
from qhead.features.rows import Rows, State
from qhead.features.words import WORD, Reader

CONTENT_WEIGHT = 0.4  # words commoner than this are mostly grammar


def swapped_pairs(positives: Rows, count: int, state: State) -> Rows:
    """Up to `count` of the most alike pairs, with two shared words exchanged in the second text.

    Each keeps its pair's vectors, so only the order of words tells it from the positive.
    """
    read = Reader(state).read

    def overlap(pair: list[int]) -> float:
        first, second = (read(positives.texts[text]).weights.keys() for text in pair)
        return dice(first, second)

    rng = np.random.default_rng(0)
    texts: list[str] = []
    sources: list[int] = []
    for pair in sorted(positives.index.tolist(), key=overlap, reverse=True):
        if len(texts) == 2 * count:
            break
        first, second = (positives.texts[text] for text in pair)
        in_first, in_second = read(first).weights, read(second).weights
        shared = [word for word in in_second if in_first.get(word, 0) > CONTENT_WEIGHT]
        if len(shared) >= 2:
            texts += first, _exchange(second, *rng.choice(shared, 2, replace=False).tolist())
            sources += pair
    return Rows(np.arange(len(texts)).reshape(-1, 2), positives.vectors[sources], texts)


def _exchange(text: str, one: str, other: str) -> str:
    # Each takes the other's place as it was written, since capitals mark names.
    written = {word.lower(): word for word in WORD.findall(text)}
    replacements = {one: written[other], other: written[one]}
    return WORD.sub(lambda match: replacements.get(match[0].lower(), match[0]), text)
