import numpy as np
import pandas as pd

from qhead.tables.splitting import draw_splits

HELD_OUT = {"validation": 0.15, "test": 0.15}


def split(kind, seed=0, **columns):
    rows = pd.DataFrame(columns)
    return rows.assign(split=draw_splits(rows, kind, HELD_OUT, seed))


def sides(rows, key):
    return rows.groupby(key)["split"].nunique().max()


def test_each_class_is_shared_out_and_a_rare_one_reaches_every_split():
    columns = {"input_0": np.arange(1003.0), "label": [0] * 900 + [1] * 100 + [2] * 3}
    rows = split("numeric", **columns)
    counts = pd.crosstab(rows["label"], rows["split"])[["train", "validation", "test"]]
    assert counts.to_numpy().tolist() == [[630, 135, 135], [70, 15, 15], [1, 1, 1]]
    assert rows.equals(split("numeric", **columns))
    assert not rows.equals(split("numeric", seed=1, **columns))


def test_repeats_and_groups_stay_on_one_side():
    rng = np.random.default_rng(0)
    texts = [f"{rng.choice(['Text', 'TEXT '])} {n}" for n in rng.integers(2000, size=600)]
    groups = [f"author {n}" if n < 150 else "" for n in rng.integers(300, size=600)]
    rows = split("text", input_0=texts, label=rng.integers(2, size=600), group=groups)
    assert sides(rows, rows["input_0"].str.split().str[1]) == 1
    assert sides(rows[rows["group"] != ""], "group") == 1
    assert sides(rows[rows["group"] == ""], "group") == 3
    assert 85 <= (rows["split"] == "test").sum() <= 95


def test_three_groups_of_a_class_are_enough():
    groups = np.repeat(range(6), 10)
    rows = split("numeric", input_0=np.arange(60.0), label=groups % 2, group=groups.astype(str))
    assert (pd.crosstab(rows["label"], rows["split"]) == 10).all(axis=None)


def test_pairs_that_share_a_text_stay_on_one_side():
    first, second = [f"q{n // 3}" for n in range(300)], [f"a{n}" for n in range(300)]
    rows = split("pair", input_0=first, input_1=second, label=np.arange(300) % 2)
    assert sides(rows, "input_0") == 1


def test_pairs_chained_into_one_lump_are_still_split_with_their_swaps():
    first, second = [f"q{n}" for n in range(200)], [f"q{n + 1}" for n in range(200)]
    rows = split("pair", input_0=first + second, input_1=second + first, label=np.arange(400) % 2)
    assert rows["split"].value_counts().to_dict() == {"train": 280, "validation": 60, "test": 60}
    assert rows["split"][:200].tolist() == rows["split"][200:].tolist()
