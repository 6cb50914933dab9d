"""The published corpora of sentence pairs: MRPC, QQP and PAWS."""

import json
import tarfile
from dataclasses import replace

import numpy as np
import pandas as pd

from qhead.base.errors import QheadError
from qhead.tables.dataset import Dataset
from qhead.tables.downloads import fetch, read_unquoted
from qhead.tables.repeats import input_codes
from qhead.tables.schema import Schema
from qhead_papers.paraphrase.corpora import QqpSettings, sources
from qhead_papers.paraphrase.corpora.sampling import class_shares, interleaved, shuffled

PAIR = ["input_0", "input_1"]
PAPER_TRAIN_ROWS = 8000
PAPER_PAWS_ROWS = 1000


def mrpc() -> Dataset:
    columns = {"Quality": "label", "#1 String": "input_0", "#2 String": "input_1"}
    train = read_unquoted(sources.MRPC_TRAIN).rename(columns=columns)
    test = read_unquoted(sources.MRPC_TEST).rename(columns=columns)
    ids = ["#1 ID", "#2 ID"]
    dev_ids = read_unquoted(sources.MRPC_DEV_IDS, names=ids)
    in_dev = train.set_index(ids).index.isin(dev_ids.set_index(ids).index)
    splits = {"train": train[~in_dev], "validation": train[in_dev], "test": test}
    return _dataset(splits, ("sentence1", "sentence2"), ("different", "paraphrase"))


def qqp(settings: QqpSettings) -> Dataset:
    splits = sample_qqp(_qqp_pool(), settings)
    if settings.paws:
        columns = {"sentence1": "input_0", "sentence2": "input_1"}
        splits["paws"] = read_unquoted(sources.PAWS_DEV).rename(columns=columns)[:PAPER_PAWS_ROWS]
        splits["paws_test"] = read_unquoted(sources.PAWS_TEST).rename(columns=columns)
    return replace(
        _dataset(splits, ("question1", "question2"), ("different", "duplicate")),
        headline="qqp_large" if settings.large else "test",
        barred={"plus": ["paws"]} if settings.paws else {},  # those rows helped to choose `plus`
    )


def sample_qqp(pool: pd.DataFrame, settings: QqpSettings) -> dict[str, pd.DataFrame]:
    """Training rows are drawn last, so that their number changes neither validation nor test."""
    shares = np.array([0.5, 0.5]) if settings.balanced else class_shares(pool)
    pool = shuffled(pool, settings.split_seed)
    queue = interleaved(pool, shares)
    held_out = settings.test + settings.validation
    if held_out + settings.train > len(queue):
        raise QheadError(
            f"QQP can supply {len(queue):,} pairs at this class balance, not "
            f"{held_out + settings.train:,}. Lower train, validation or test."
        )
    splits = {
        "train": queue[held_out : held_out + settings.train],
        "validation": queue[settings.test : held_out],
        "test": queue[: settings.test],
    }
    if settings.large:
        # Setting the paper's training rows aside gives every smaller study the same large test set.
        used = queue[: held_out + max(settings.train, PAPER_TRAIN_ROWS)]
        questions = input_codes(pool[PAIR], "pair")
        seen = np.isin(questions, questions[pool.index.isin(used.index)]).any(axis=1)
        unseen = interleaved(pool[~seen], shares)
        if settings.large > len(unseen):
            raise QheadError(
                f"QQP has {len(unseen):,} further pairs that share no question with the splits, "
                f"not {settings.large:,}. Lower large or train."
            )
        splits["qqp_large"] = unseen[: settings.large]
    return {name: shuffled(rows, settings.split_seed) for name, rows in splits.items()}


def _qqp_pool() -> pd.DataFrame:
    with tarfile.open(fetch(sources.QQP)) as archive:
        member = archive.extractfile("examples/benchmark/similiar_qqp_full.json")
        assert member is not None
        pool = pd.DataFrame(json.load(member))
    # The file was converted from CSV without undoing the doubling of its quotation marks.
    return pool.assign(
        input_0=pool["text_a"].str.replace('""', '"'),
        input_1=pool["text_b"].str.replace('""', '"'),
    )


def _dataset(
    splits: dict[str, pd.DataFrame], columns: tuple[str, str], classes: tuple[str, str]
) -> Dataset:
    parts = [rows.assign(split=name)[["split", "label", *PAIR]] for name, rows in splits.items()]
    schema = Schema(kind="pair", columns=columns, label="label", classes=classes)
    return Dataset(pd.concat(parts, ignore_index=True), schema)
