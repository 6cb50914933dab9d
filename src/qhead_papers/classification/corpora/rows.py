"""The published corpora of single texts: IMDb, SMS spam, SST-2, Yelp and airline tweets."""

import re
import tarfile
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from qhead.base.errors import QheadError
from qhead.base.progress import progress
from qhead.tables.dataset import Dataset
from qhead.tables.downloads import data_folder, fetch, read_unquoted
from qhead.tables.schema import Schema
from qhead.tables.splitting import draw_splits, in_split_order
from qhead_papers.classification.corpora import TextCorpusSettings, sources
from qhead_papers.paraphrase.corpora.sampling import class_shares, interleaved, shuffled


def _imdb() -> tuple[pd.Series, pd.Series]:
    folder = data_folder()
    is_repacked = folder and (folder / sources.IMDB_LABELLED.name).is_file()
    reviews = {}
    with tarfile.open(fetch(sources.IMDB_LABELLED if is_repacked else sources.IMDB)) as archive:
        for member in progress(archive, "imdb", unit=" files"):
            is_labelled = re.search(r"/(train|test)/(pos|neg)/\w+\.txt$", member.name)
            if is_labelled and (file := archive.extractfile(member)):
                reviews[member.name] = file.read().decode()
    texts = pd.Series(reviews).sort_index()  # the two archives order their members differently
    positive = texts.index.to_series().str.contains("/pos/")
    return texts.str.replace("(<br />)+", " ", regex=True), positive


def _spam() -> tuple[pd.Series, pd.Series]:
    rows = read_unquoted(sources.SPAM, names=["label", "text"])
    return rows["text"], rows["label"] == "spam"


def _sst2() -> tuple[pd.Series, pd.Series]:
    lines = read_unquoted(sources.SST2, names=["line"])["line"]
    return lines.str[2:], lines.str[0] == "1"


def _yelp(three_stars: str = "negative") -> tuple[pd.Series, pd.Series]:
    rows = pd.read_csv(fetch(sources.YELP), na_filter=False)
    if three_stars == "dropped":
        rows = rows[rows["stars"] != 3]
    return rows["text"], rows["stars"] >= (3 if three_stars == "positive" else 4)


def _twitter() -> tuple[pd.Series, pd.Series]:
    rows = pd.read_csv(fetch(sources.TWITTER), na_filter=False)
    rows = rows[rows["airline_sentiment"] != "neutral"]
    return rows["text"], rows["airline_sentiment"] == "positive"


class Corpus(NamedTuple):
    read: Callable[..., tuple[pd.Series, pd.Series]]  # the texts, and which of them are positive
    rows: int | None = None  # the size of the paper's sample, where it took one
    classes: tuple[str, str] = ("negative", "positive")


READERS = {
    "imdb": Corpus(_imdb, rows=5000),
    "spam": Corpus(_spam, classes=("ham", "spam")),
    "sst2": Corpus(_sst2, rows=6000),
    "yelp": Corpus(_yelp),
    "twitter": Corpus(_twitter),
}


def text_corpus(settings: TextCorpusSettings) -> Dataset:
    corpus = READERS[settings.corpus]
    texts, positive = corpus.read(**settings.model_dump(include={"three_stars"}))
    rows = pd.DataFrame({"input_0": texts.str.strip(), "label": positive.astype("int64")})
    size = settings.rows or corpus.rows or len(rows)
    if size > len(rows):
        raise QheadError(f"{settings.corpus} has {len(rows):,} rows, not {size:,}. Lower rows.")
    sample = interleaved(shuffled(rows, settings.split_seed), class_shares(rows))[:size]
    rows = shuffled(sample, settings.split_seed)
    held_out = settings.shares
    rows = rows.assign(split=draw_splits(rows, "text", held_out, settings.split_seed))
    schema = Schema(kind="text", columns=("text",), label="label", classes=corpus.classes)
    return Dataset(in_split_order(rows), schema)
