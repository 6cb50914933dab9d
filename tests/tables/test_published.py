import numpy as np
import pandas as pd
import pytest

from qhead.base.errors import QheadError
from qhead.tables.build import build_dataset
from qhead.tables.fingerprint import splits_fingerprint
from qhead.tables.summary import summarise
from qhead_papers.classification.corpora import TextCorpusSettings, YelpSettings
from qhead_papers.paraphrase.corpora import MrpcSettings, QqpSettings
from qhead_papers.paraphrase.corpora.rows import sample_qqp


def rows_and_positives(dataset):
    groups = dataset.rows.groupby("split")["label"]
    return {split: (len(labels), labels.sum()) for split, labels in groups}


@pytest.fixture(scope="module")
def pool():
    rng = np.random.default_rng(0)
    questions = pd.DataFrame(rng.integers(100_000, size=(20_000, 2))).astype(str)
    return questions.add_prefix("input_").assign(label=(rng.random(20_000) < 0.37).astype(int))


def test_a_smaller_qqp_study_keeps_its_test_rows(pool):
    small, full = (sample_qqp(pool, QqpSettings(train=n, large=2000)) for n in (1000, 8000))
    assert set(small["train"].index) < set(full["train"].index)
    for split in ("validation", "test", "qqp_large"):
        pd.testing.assert_frame_equal(small[split], full[split])
    assert pd.concat(full.values()).index.is_unique
    other = sample_qqp(pool, QqpSettings(split_seed=1))
    assert set(other["test"].index) != set(full["test"].index)


@pytest.mark.parametrize("balanced", [False, True])
def test_qqp_splits_are_stratified_and_the_large_one_is_unseen(pool, balanced):
    splits = sample_qqp(pool, QqpSettings(train=9000, large=1000, balanced=balanced))
    rate = 0.5 if balanced else pool["label"].mean()
    for rows in splits.values():
        assert rows["label"].sum() == pytest.approx(rate * len(rows), abs=1.5)
    large = splits.pop("qqp_large").filter(like="input").to_numpy()
    others = pd.concat(splits.values()).filter(like="input").to_numpy()
    assert set(large.ravel()).isdisjoint(others.ravel())


@pytest.mark.parametrize("size", [{"train": 19_000}, {"large": 10_000}])
def test_more_pairs_than_qqp_has_are_refused(pool, size):
    with pytest.raises(QheadError, match="Lower"):
        sample_qqp(pool, QqpSettings(**size))


def test_mrpc_has_its_published_counts(corpora):
    counts = rows_and_positives(build_dataset(MrpcSettings()))
    assert counts == {"train": (3668, 2474), "validation": (408, 279), "test": (1725, 1147)}


def test_qqp_and_paws_are_the_rows_of_the_committed_study(corpora):
    dataset = build_dataset(QqpSettings(large=10_000, paws=True))
    assert rows_and_positives(dataset) == {
        "train": (8000, 2982),
        "validation": (1000, 373),
        "test": (1000, 373),
        "qqp_large": (10_000, 3728),
        "paws": (1000, 451),
        "paws_test": (8000, 3536),
    }
    assert splits_fingerprint(dataset) == "a0d692035211e36a"
    train = dataset.rows[dataset.rows["split"] == "train"]
    assert train["input_0"].str.contains('"').any()
    assert not train["input_0"].str.contains(r'""\w+""').any()


@pytest.mark.parametrize(
    ("corpus", "rows", "positives"),
    [
        ("imdb", 5000, 2500),
        ("spam", 5574, 747),
        ("sst2", 6000, 3130),
        ("yelp", 10_000, 3526 + 3337),
        ("twitter", 11_541, 2363),
    ],
)
def test_single_text_corpora_are_split_70_15_15(corpora, corpus, rows, positives):
    dataset = build_dataset(TextCorpusSettings(corpus=corpus))
    assert (len(dataset.rows), dataset.rows["label"].sum()) == (rows, positives)
    counts = rows_and_positives(dataset)
    for split, share in {"train": 0.7, "validation": 0.15, "test": 0.15}.items():
        assert counts[split] == pytest.approx((rows * share, positives * share), abs=3)
    assert [shared["texts"] for shared in summarise(dataset)["overlap"]] == [0, 0, 0]
    assert not dataset.rows["input_0"].str.contains("<br />").any()


@pytest.mark.parametrize(
    ("file", "label", "rows", "columns"),
    [
        ("mrpc/msr_paraphrase_train.txt", None, 4076, ("#1 String", "#2 String")),
        ("mrpc/msr_paraphrase_test.txt", None, 1725, ("#1 String", "#2 String")),
        ("paws/dev.tsv", None, 8000, ("sentence1", "sentence2")),
        ("spam/sms.tsv", None, 5574, ("column_2",)),
        ("sst2/stsa.binary.train", None, 6920, ("column_2",)),
        ("twitter/Tweets.csv", "airline_sentiment", 14_640, ("text",)),
        ("yelp/yelp.csv", "stars", 10_000, ("text",)),
    ],
)
def test_published_files_load_as_a_users_own(corpora, load, file, label, rows, columns):
    dataset = load(corpora / file, label=label)
    assert (len(dataset.rows), dataset.schema.columns, dataset.dropped) == (rows, columns, {})


@pytest.mark.parametrize(
    ("three_stars", "rows", "positive"), [("dropped", 8539, 6863), ("positive", 10_000, 8324)]
)
def test_yelps_three_star_reviews_can_go_either_way(corpora, three_stars, rows, positive):
    labels = YelpSettings(corpus="yelp", three_stars=three_stars).dataset().rows["label"]
    assert (len(labels), labels.sum()) == (rows, positive)
