import numpy as np
import pandas as pd
import pytest

from qhead.base.errors import QheadError
from qhead.features.featuriser import Featuriser
from qhead.features.partitions import featurise
from qhead.features.settings import FeatureSettings
from qhead.features.tables import embedded_rows
from qhead.tables.dataset import Dataset
from qhead.tables.memory import dataset_of

N = np.arange(200)
REAL = np.random.default_rng(1).normal(size=200)


def features(name, dataset):
    return featurise(name, dataset, embedded_rows(dataset, None), FeatureSettings(), None)


def test_each_row_is_tested_once_and_relatives_stay_together(tmp_path):
    dataset_of(REAL[N // 2], N // 4 % 5 == 0, groups=N // 4).save(tmp_path)
    dataset = Dataset.load(tmp_path)
    partitions = dataset.partitions()
    for members in partitions.values():
        assert sorted(np.concatenate(list(members.values()))) == list(N)
        for column, count in (("group", 50), ("input_0", 100)):
            assert sum(dataset.rows[column][rows].nunique() for rows in members.values()) == count
    assert list(partitions.pop("final")) == ["train", "validation"]
    tests = [members["test"] for members in partitions.values()]
    assert sorted(np.concatenate(tests)) == list(N)
    assert [(len(rows), dataset.rows["label"][rows].sum()) for rows in tests] == [(40, 8)] * 5


def test_a_test_share_takes_the_place_of_folds():
    dataset = dataset_of(REAL, N % 2, test=0.15, folds=5)
    assert dataset.rows.equals(dataset_of(REAL, N % 2, folds=0).rows)
    assert "folds is not used" in dataset.notes[0]


def test_a_test_file_is_the_test_split(write, load):
    train = write([["u", "label"], *zip(REAL[:30], N % 2, strict=False)])
    test = write([["label", "u"], [0, 5], [1, 6], [1, "lost"], [0, 7], [1, 8]], "new.csv")
    dataset = load(train, test_file=str(test), folds=None)
    assert dataset.rows.query("split == 'test'")["input_0"].tolist() == [5, 6, 7, 8]
    assert (dataset.dropped_lines, dataset.notes) == ({"no number in u in new.csv": [4]}, [])


def test_too_few_groups_for_the_folds_are_explained():
    with pytest.raises(QheadError, match="fewer folds"):
        dataset_of(REAL, N % 2, groups=N % 3)


def test_a_table_of_a_few_combinations_is_split_by_row():
    dataset = dataset_of(np.c_[N % 2, N // 2 % 2], N % 2 ^ N // 2 % 2)
    assert dataset.rows["fold"].value_counts().tolist() == [40] * 5
    assert "only 4 different inputs" in dataset.notes[0]


def test_filling_and_categories_come_from_each_partitions_training_rows(tmp_path):
    shops = np.where(N == 1, "rare", np.array(["a", "a", "b", "c", None])[N % 5])
    dataset = dataset_of(pd.DataFrame({"u": np.where(N % 4, REAL, np.nan), "shop": shops}), N % 3)
    featuriser, arrays = features("columns", dataset)
    for partition, members in dataset.partitions().items():
        train = dataset.inputs.iloc[members["train"]]
        names = train["input_1"].value_counts().index
        for split, rows in members.items():
            u, shop = (column for _, column in dataset.inputs.iloc[rows].items())
            x = arrays[f"{partition}/{split}/x".removeprefix("final/")]
            np.testing.assert_allclose(x[:, 0], u.fillna(train["input_0"].median()), rtol=1e-6)
            assert x.shape[1] == 1 + len(names)
            assert x[:, 1].tolist() == (shop.fillna("a") == "a").tolist()
            assert x[:, 1:].sum(axis=1).tolist() == shop.fillna("a").isin(names).tolist()
    assert arrays["fold"].tolist() == dataset.rows["fold"].tolist()
    featuriser.save(tmp_path)
    again = Featuriser.load(tmp_path).transform(dataset.inputs[dataset.rows["split"] == "train"])
    np.testing.assert_array_equal(again, arrays["train/x"])


def test_a_large_offset_costs_a_column_no_digits():
    dataset = dataset_of(np.c_[REAL + 3, REAL + 1.7e9], N % 2, folds=0)
    x = features("columns", dataset)[1]["train/x"]
    np.testing.assert_allclose(x[:, 1], x[:, 0] - x[:, 0].mean(), atol=1e-5)
    assert x[:, 0].mean() == pytest.approx(3, abs=0.3)
