import os
import subprocess
import sys
from math import log, log1p
from zlib import crc32

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from sklearn.feature_extraction.text import CountVectorizer

from qhead.base.errors import QheadError
from qhead.features.comparison import compare
from qhead.features.featuriser import Featuriser
from qhead.features.rows import Rows
from qhead.features.settings import FeatureSettings
from qhead.features.swaps import swapped_pairs
from qhead.features.tables import write_features
from qhead.features.words import Reader, fit_weights
from qhead.tables.dataset import Dataset
from qhead.tables.schema import Schema

SCHEMA = Schema(kind="pair", columns=("a", "b"), label="y", classes=("no", "yes"))
AWKWARD = ["", "?!", "a a a b a", "b a a", "東京 İstanbul", "NA", "1,000.5", "word " * 5000]


def measures(first, second):
    read = Reader(fit_weights([])).read  # every word then weighs 1
    return compare(read(first), read(second))


def fitted(rows):
    return Featuriser.fit("plus", rows, FeatureSettings(plus={}), SCHEMA, None)


@pytest.fixture
def rows(texts):
    """Each text beside a shuffled and shortened copy, then awkward texts against each other."""
    rng = np.random.default_rng(0)
    copies = [" ".join(rng.permutation(text.split() * 2)[3:]) for text in texts[:200]]
    every = [*texts[:200], *copies, *AWKWARD]
    awkward = range(400, len(every))
    index = [*((n, n + 200) for n in range(200)), *((a, b) for a in awkward for b in awkward)]
    return Rows(np.array(index), rng.normal(size=(len(every), 64)).astype(np.float32), every)


def test_exchanging_the_two_texts_changes_no_bit(rows):
    featuriser = fitted(rows)
    features = featuriser.apply(rows)
    assert np.isfinite(features).all()
    exchanged = Rows(rows.index[:, ::-1], rows.vectors, rows.texts)
    np.testing.assert_array_equal(featuriser.apply(exchanged), features)


def test_a_row_does_not_depend_on_the_rows_beside_it(rows):
    featuriser = fitted(rows)
    np.testing.assert_allclose(featuriser.apply(rows[3:4]), featuriser.apply(rows)[3:4], atol=1e-6)


def test_a_few_training_rows_are_enough(rows):
    features = fitted(rows[:4]).apply(rows)
    assert np.isfinite(features).all()
    assert features.shape[1] == fitted(rows).description.width - 48 + 7  # 8 vectors span 7 axes


def test_word_weights_follow_scikit_learns_document_counts(texts):
    counter = CountVectorizer(binary=True)
    counts = counter.fit_transform(texts).sum(axis=0).A1
    expected = {
        crc32(word.encode()): log(len(texts) / counts[column]) / log(len(texts) / 3)
        for word, column in counter.vocabulary_.items()
    }
    state = fit_weights([*texts[1:], f"{texts[0].upper()} once"])
    found = dict(zip(state["word_keys"], state["word_weights"], strict=True))
    assert found == pytest.approx(expected)


def test_repeating_a_text_does_not_change_the_word_weights(rows):
    repeated = rows[np.r_[: len(rows), np.zeros(50, int)]]
    weights = [fitted(train).state["word_weights"] for train in (rows, repeated)]
    np.testing.assert_array_equal(*weights)


def test_exchanged_words_show_in_the_order_measures_alone():
    text = "trains from Oslo to Bergen run daily"
    same, swapped = measures(text, text), measures(text, "trains from Bergen to Oslo run daily")
    changed = {name for name in same if same[name] != swapped[name]}
    assert changed >= {"aligned", "moved_weight", "new_neighbours"}
    assert not [name for name in changed if name.startswith(("least", "most", "shared"))]


def test_measures_of_a_worked_example():
    found = measures("The fee rose 3.5 percent", "The fees didn't rise 4 percent in Chile")
    assert found["overlap"] == pytest.approx(2 * 2 / (5 + 9))
    assert found["one_negated"]
    assert found["least_unmatched_numbers"] == found["most_unmatched_names"] == log1p(1)
    assert found["most_unmatched_tail"] == log1p(2)
    assert found["least_unexplained"] < found["least_unmatched"] == log1p(3)


def test_measures_do_not_depend_on_pythons_hash_seed():
    script = (
        "from qhead.features.comparison import *; from qhead.features.words import *;"
        "texts = [' '.join(f'w{n}' for n in range(k, 90, k)) for k in range(1, 10)] * 4;"
        "read = Reader(fit_weights(texts)).read;"
        "print([compare(read(a), read(b)) for a in texts[:9] for b in texts[:9]])"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1


def test_a_synthetic_negative_differs_from_the_most_alike_pair_only_in_order():
    texts = ["cats chase dogs", "dogs are slow cats", "Ann paid Bo.", "Ann paid Bo!", "hi", "hi"]
    positives = Rows(np.arange(6).reshape(3, 2), np.eye(6), texts)
    negatives = swapped_pairs(positives, 1, fit_weights([]))
    first, second = negatives.texts
    assert first == texts[2]
    assert second in {"Bo paid Ann!", "paid Ann Bo!", "Ann Bo paid!"}
    np.testing.assert_array_equal(negatives.sides(), positives[1:2].sides())
    assert len(swapped_pairs(positives, 9, fit_weights([]))) == 2
    assert len(swapped_pairs(positives[:0], 9, fit_weights([]))) == 0


def test_synthetic_rows_join_only_the_training_split_of_two_classes(rows, tmp_path):
    table = pd.DataFrame({"split": ["train"] * 100 + ["test"] * 100, "label": [0, 1] * 100})
    settings = FeatureSettings(plus={"swapped": 0.05})
    write_features("plus", Dataset(table, SCHEMA), rows[:200], settings, None, tmp_path)
    stored = load_file(tmp_path / "rows.safetensors")
    assert stored["train/y"].tolist() == [0, 1] * 50 + [0] * 5
    assert (len(stored["train/x"]), len(stored["test/x"])) == (105, 100)

    three = Dataset(table, SCHEMA.model_copy(update={"classes": ("a", "b", "c")}))
    with pytest.raises(QheadError, match="swapped needs two classes"):
        write_features("plus", three, rows[:200], settings, None, tmp_path)
