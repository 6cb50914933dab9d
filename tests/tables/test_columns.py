"""What each column is taken for, in files and from memory."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from qhead.base.errors import QheadError
from qhead.base.settings import read_settings
from qhead.cli.main import app
from qhead.stats.held_out import held_out_sets
from qhead.tables.build import build_dataset
from qhead.tables.cells import parse_numbers
from qhead.tables.labels import refuse_continuous
from qhead.tables.memory import dataset_of
from qhead.tables.settings import DataSettings, TableSettings
from qhead.tables.summary import describe, summarise
from qhead.tables.unlabelled import input_columns

N = np.arange(40)
REAL = np.random.default_rng(0).normal(size=40).round(3)
LIKERT = [["do agree ", "do not agree ", "no view "][n % 3] for n in N]
ORDERS = pd.DataFrame(
    {
        "order": N + 500,
        "item": [f"tall oak shelf, lot {n}" for n in N],
        "month": [f"{n % 12 + 1:02}.20{n % 9 + 10}" for n in N],
        "channel": [["web", "Shop", "shop ", "phone", "?"][n % 5] for n in N],
        "weight": np.where(N % 3, REAL, np.nan),
        "gift": N % 7 < 3,
        "label": N % 2,
    }
)


def rows_of(header=True, **columns):
    return [*[list(columns)] * header, *zip(*columns.values(), strict=True)]


def test_a_real_table_keeps_its_rows_categories_and_holes(write, load):
    dataset = load(write(ORDERS.to_csv(index=False)))
    assert dataset.schema.columns == ("weight", "gift", "channel")
    assert set(dataset.rows["input_2"].dropna()) == {"web", "shop", "phone"}
    assert dataset.unused == {
        "order": "an id",
        "item": "free text, in a table of features",
        "month": "dates or times",
    }
    assert (len(dataset.rows), summarise(dataset)["missing"]) == (40, {"weight": 14, "channel": 8})


def test_a_block_of_the_first_release_keeps_the_rows_that_it_had(write):
    block = {"file": str(write(rows_of(u=["", *REAL[1:]], y=N % 2))), "numeric": "u", "label": "y"}
    assert build_dataset(TableSettings(**block)).dropped_lines == {"no number in u": [2]}
    assert len(build_dataset(TableSettings(**block, missing="fill")).rows) == 40


def test_numbers_with_signs_and_units():
    written = {
        **{
            "83%": 0.83,
            "$3,695.50": 3695.5,
            "-€2": -2,
            "12 EUR": 12,
            "(7)": -7,
            "TRUE": 1,
            "no": 0,
        },
        **dict.fromkeys(["12,5", "10²", "1.2.3", "3 4", "0x10", ""], np.nan),
    }
    found = parse_numbers(pd.Series(list(written)), ".")
    np.testing.assert_allclose(found, list(written.values()))


def test_measurements_are_not_taken_for_ids(write, load):
    kept = {"income": 20_000 + N**3 + 90 * N, "NO": REAL, "key": N % 12, "index": -REAL, "Id": REAL}
    dataset = load(write(rows_of(nr=N * 9, **kept, label=N % 2)))
    assert (dataset.schema.columns, dataset.unused) == (tuple(kept), {"nr": "an id"})


def test_without_a_header_a_feature_of_0_and_1_is_not_the_label(write, load):
    rows = rows_of(False, u=REAL, v=N % 3 // 2, w=np.where(N % 2, "ill", "well"))
    assert load(write(rows)).schema.label == "column_3"


@pytest.mark.parametrize(
    ("columns", "flag"),
    [
        ({"x": N % 7, "y": N % 5, "gait": np.where(N % 2, "run", "walk")}, "--label"),
        ({"area": REAL, "rooms": N % 4, "price": REAL * 9}, "--label"),
        ({"u": REAL, "Class": ["eco", "first"] * 20, "pleased": N % 3 // 2}, "Class, pleased"),
        ({"u": REAL, "quality": N % 3, "churned": N % 2}, "quality, churned"),
        ({"question1": LIKERT, "question2": LIKERT[::-1], "y": N % 2}, "--categorical"),
        ({"u": REAL, "v": -REAL, "body": [a * 5 for a in LIKERT], "y": N % 2}, "--categorical"),
        (
            {"u": REAL, "v": N % 3, "why": [f"{n} so " * 9 for n in ORDERS["item"]], "y": N % 2},
            "--text",
        ),
    ],
)
def test_two_plausible_readings_are_a_question(write, load, columns, flag):
    with pytest.raises(QheadError, match=flag):
        load(write(rows_of(**columns)))


@pytest.mark.parametrize("labels", [("2.1", "2.10", "2.2", "2.20"), ("007", "7", "8", "9")])
def test_labels_that_differ_as_text_stay_apart(write, load, labels):
    assert load(write(rows_of(u=REAL, label=labels * 10))).schema.classes == labels


@pytest.mark.parametrize("target", [REAL, N**2])
def test_a_continuous_target_is_refused_as_such(write, load, target):
    with pytest.raises(QheadError, match=r"continuous.*classifies"):
        load(write(rows_of(u=REAL, target=target)))
    with pytest.raises(QheadError, match="y is a continuous"):
        refuse_continuous(target)
    refuse_continuous(np.arange(300) % 50)


def test_a_column_that_gives_the_label_away_is_named():
    y = np.repeat([0, 1], 20)
    X = pd.DataFrame({"noise": REAL, "refund": y * 9 + REAL, "shop": list("abcd") * 10})
    summary = summarise(dataset_of(X, y))
    assert summary["giveaways"] == [{"column": "refund", "accuracy": 1}]
    assert any(line.startswith("warning: refund") for line in describe(summary))


@pytest.mark.parametrize(
    "X",
    [
        ORDERS.drop(columns=["label", "order"]).replace("shop ", "Shop").set_axis(N[::-1]),
        np.c_[REAL, REAL**2 / 3],
        ORDERS["item"].tolist(),
        [(item, f"{item} again") for item in ORDERS["item"]],
    ],
    ids=["frame", "array", "texts", "pairs"],
)
def test_rows_from_memory_are_read_as_from_a_file(write, load, X):
    y, groups = np.where(N % 3, "kept", "back"), N // 2
    frame = pd.DataFrame(X).rename(columns={0: "s1", 1: "s2"}).assign(label=y, who=groups)
    from_file = load(write(frame.to_csv(index=False)), group="who", folds=None)
    dataset = dataset_of(X, y, groups)
    assert dataset.rows.equals(from_file.rows)
    assert (dataset.folds, dataset.schema.classes) == (5, ("kept", "back"))


@pytest.mark.parametrize("names", [["body"], ["question1", "question2"]])
def test_repeated_values_beside_features_are_categories_under_any_name(write, load, names):
    rows = rows_of(u=REAL, **dict.fromkeys(names, LIKERT), label=N % 2)
    assert load(write(rows)).schema.columns == ("u", *names)


def test_case_is_kept_where_it_tells_values_apart(write, load):
    genes, labels = [["AA", "Aa", "aa"][n % 3] for n in N], list("aAbB") * 10
    path = write(rows_of(u=REAL, gene=genes, grade=["c", *"CDD" * 13], label=labels))
    dataset = load(path)
    assert dataset.schema.classes == ("A", "a", "B", "b")
    assert [set(dataset.rows[f"input_{n}"]) for n in (1, 2)] == [set(genes), {"c", "d"}]
    released = TableSettings(file=str(path), numeric="u", label="label")
    assert len(build_dataset(released).schema.classes) == 2
    assert dataset_of(REAL, ["yes", "Yes"] * 20, positive="Yes").schema.classes == ("yes", "Yes")


def test_in_memory_no_column_has_a_role_by_its_name():
    numbers = {"age": N + 18, "ID_current": N % 9, "thin": np.where(N % 5 < 3, np.nan, REAL)}
    words = {"store_id": pd.Categorical(N % 3), "split": ["train", "test"] * 20, "body": LIKERT}
    X = pd.DataFrame(words | numbers | {"fixed": 1})
    dataset = dataset_of(X, N % 4 // 2)
    assert (dataset.schema.columns, dataset.folds) == ((*numbers, *words), 5)
    assert dataset.unused == {"fixed": "one value throughout"}
    stated = dataset_of(X, N % 2, categorical="ID_current", ignore=["age", "split", "body"])
    assert stated.schema.columns == ("thin", "ID_current", "store_id")
    assert dataset_of(ORDERS, N % 2, text="item").schema.columns == ("item",)
    assert dataset_of(ORDERS["item"].repeat(2), (N % 2).repeat(2)).schema.kind == "text"


def test_in_memory_a_stray_word_among_numbers_is_a_question():
    X = pd.DataFrame({"u": REAL, "age": ["90+", *map(str, N[1:] + 40)]})
    with pytest.raises(QheadError, match=r"'90\+'.*numeric=\['age'\]"):
        dataset_of(X, N % 2)
    assert dataset_of(X, N % 2, numeric="age").dropped == {"no number in age": 1}


def test_rows_by_position_are_in_the_order_of_the_table():
    X = pd.DataFrame({"shop": pd.Categorical(N % 3), "fixed": 0, "u": REAL})
    schema = dataset_of(X, N % 2, groups=N // 2).schema
    for rows in (X, X[["shop", "u"]]):
        found = input_columns(pd.DataFrame(rows.to_numpy()), schema, by_place=True)
        np.testing.assert_array_equal(found, X[["u", "shop"]])
    format_1 = schema.model_copy(update={"file_columns": ()})
    assert input_columns(pd.DataFrame([[1, 2]]), format_1, True).to_numpy().tolist() == [[1, 2]]


@pytest.mark.parametrize(("distinct", "groups"), [(40, 40), (20, 300)])
def test_repeated_rows_count_once_unless_the_splits_part_them(distinct, groups):
    dataset = dataset_of(REAL[:distinct].repeat(15), (N[:distinct] % 2).repeat(15))
    assert len(set(next(held_out_sets({"rows": dataset}, None)).groups)) == groups
    assert summarise(dataset)["giveaways"] == []


def test_labels_of_another_length_are_refused():
    with pytest.raises(QheadError, match="X has 40 rows, but y"):
        dataset_of(REAL, N[1:] % 2)


def test_init_prints_and_writes_what_it_settled(write, tmp_path):
    path = write(ORDERS.to_csv(index=False, sep="\t", decimal=","))
    flags = ["--ignore", "gift", "--folds", "3", "--positive", "0", "--separator", "tab"]
    result = CliRunner().invoke(app, ["init", str(tmp_path / "s"), "--data", str(path), *flags])
    assert "tall oak shelf, lot 2" in result.output
    assert "gift (ignored)" in result.output
    (table,) = read_settings(tmp_path / "s/params.yaml", DataSettings, "data").values()
    assert (table.format.separator, table.format.decimal, table.format.header) == ("\t", ",", True)
    assert (table.inputs, table.folds, table.positive) == (("weight", "channel"), 3, "0")
