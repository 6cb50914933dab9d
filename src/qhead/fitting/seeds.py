"""The `seeds` list. Each entry, a seed or a range such as 0-9, is one training stage a model."""

import re
from collections import Counter
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

# No study's seed, so that none of its runs is one that won a search by luck.
SEARCH_SEED = 2**32 - 1
MOST_SEEDS = 10_000


def seeds_of(entry: int | str) -> range:
    match = re.fullmatch(r"([0-9]+)(?:-([0-9]+))?", str(entry))
    if not match:
        raise ValueError(f"{entry} is neither a seed, such as 3, nor a range, such as 0-9.")
    first, last = int(match[1]), int(match[2] or match[1])
    if not first <= last < SEARCH_SEED:
        raise ValueError(f"{entry}: seeds run upwards, from 0 to {SEARCH_SEED - 1:,}.")
    return range(first, last + 1)


def all_seeds(entries: list[str]) -> list[int]:
    return [seed for entry in entries for seed in seeds_of(entry)]


def _as_text(entry: Any) -> str:
    seeds_of(entry)
    return str(entry)


def _each_once(entries: list[str]) -> list[str]:
    if sum(len(seeds_of(entry)) for entry in entries) > MOST_SEEDS:
        raise ValueError(f"the limit is {MOST_SEEDS:,} seeds. Shorten the range.")
    if repeated := [seed for seed, count in Counter(all_seeds(entries)).items() if count > 1]:
        raise ValueError(f"{repeated[0]} occurs twice. Keep one.")
    return entries


SeedEntries = Annotated[
    list[Annotated[str, BeforeValidator(_as_text)]], Field(min_length=1), AfterValidator(_each_once)
]
