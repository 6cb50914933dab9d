"""Named measures of how two sentences differ. None depends on which of them comes first."""

from collections.abc import Set
from difflib import SequenceMatcher
from itertools import pairwise, takewhile
from math import fsum, log1p

from qhead.features.words import Sentence

NEGATIONS = frozenset({"no", "nor", "not", "never", "cannot", "without", "t"})  # as in "isn't"
SAME_SPELLING = 0.6  # the overlap of letter triples at which two words count as one

Measures = dict[str, float]


def compare(first: Sentence, second: Sentence) -> Measures:
    measures = _in_common(first, second) | _order(first, second)
    # Order matters most where the words are otherwise the same.
    for name in ("moved_weight", "exchanges"):
        measures[f"only_{name}"] = measures[name] * measures["overlap"] ** 4
    one_way, other_way = _lacking(first, second), _lacking(second, first)
    for name, value in one_way.items():
        measures[f"least_{name}"], measures[f"most_{name}"] = sorted((value, other_way[name]))
    return measures


def _in_common(first: Sentence, second: Sentence) -> Measures:
    shared = first.weights.keys() & second.weights.keys()
    return {
        "overlap": dice(first.weights.keys(), second.weights.keys()),
        "shared_weight": log1p(first.weight(shared)),
        "shared_rare": log1p(sum(first.weights[word] == 1 for word in shared)),
        "shared_numbers": log1p(sum(word[0].isdigit() for word in shared)),
        "shared_names": log1p(len(shared & (first.names | second.names))),
        "same_ending": first.words[-1:] == second.words[-1:],
        "one_negated": NEGATIONS.isdisjoint(first.words) != NEGATIONS.isdisjoint(second.words),
    }


def _lacking(this: Sentence, other: Sentence) -> Measures:
    """What `this` says that `other` does not."""
    unmatched = this.weights.keys() - other.weights.keys()
    candidates = [_triples(word) for word in other.weights.keys() - this.weights.keys()]
    unexplained = [this.weights[word] * _novelty(word, candidates) for word in unmatched]
    tail = list(takewhile(unmatched.__contains__, reversed(this.words)))
    total = this.weight(this.weights)
    return {
        "length": log1p(len(this.words)),
        "breaks": log1p(this.breaks),
        "rarity": total / max(len(this.weights), 1),
        "unmatched": log1p(len(unmatched)),
        "unmatched_share": this.weight(unmatched) / (total or 1),
        "unexplained": log1p(fsum(unexplained)),
        "unexplained_share": fsum(unexplained) / (total or 1),
        "unexplained_peak": max(unexplained, default=0),
        "unmatched_numbers": log1p(sum(word[0].isdigit() for word in unmatched)),
        "unmatched_names": log1p(len(unmatched & this.names)),
        "unmatched_tail": log1p(this.weight(tail)),
    }


def _order(first: Sentence, second: Sentence) -> Measures:
    """The edits that turn one sentence into the other."""
    # The matcher breaks ties by position, so it always gets the two in the same order.
    a, b = sorted((first.words, second.words))
    blocks = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
    edits = [(a[i:j], b[m:n]) for kind, i, j, m, n in blocks if kind != "equal"]
    removed = [word for old, _ in edits for word in old]
    moved = {word for _, new in edits for word in new}.intersection(removed)
    replacements = sum(bool(old and new) for old, new in edits)
    exchanges = sum(not (moved.isdisjoint(old) or moved.isdisjoint(new)) for old, new in edits)
    in_a, in_b = _neighbours(first, second), _neighbours(second, first)
    return {
        "aligned": 2 * (len(a) - len(removed)) / max(len(a) + len(b), 1),
        "replacements": log1p(replacements),
        "insertions": log1p(len(edits) - replacements),
        "moved_weight": log1p(first.weight(moved)),
        "exchanges": log1p(exchanges),
        "new_neighbours": log1p(min(len(in_a - in_b), len(in_b - in_a))),
    }


def _neighbours(this: Sentence, other: Sentence) -> set[tuple[str, str]]:
    """Which shared word follows which."""
    return set(pairwise(["", *filter(other.weights.__contains__, this.words), ""]))


def _novelty(word: str, candidates: list[set[str]]) -> float:
    """1 for a word spelt like none of the candidates, 0 for another form of one of them."""
    triples = _triples(word)
    likeness = max((dice(triples, candidate) for candidate in candidates), default=0)
    return max(1 - likeness / SAME_SPELLING, 0)


def _triples(word: str) -> set[str]:
    padded = f" {word} "
    return {padded[start : start + 3] for start in range(len(word))}


def dice(first: Set[str], second: Set[str]) -> float:
    return 2 * len(first & second) / max(len(first) + len(second), 1)
