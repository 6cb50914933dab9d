"""What each column is taken for, in files and from memory."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from qhead.base.errors import QheadError
from qhead.base.settings import read_settings
from qhead.cli.main import app
from qhead.tables.build import build_dataset
from qhead.tables.cells import parse_numbers
from qhead.tables.labels import refuse_continuous
from qhead.tables.memory import dataset_of
from qhead.tables.settings import DataSettings, TableSettings
from qhead.tables.summary import describe, summarise

N = np.arange(40)
REAL = np.random.default_rng(0).normal(size=40).round(3)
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
        ORDERS.drop(columns="label").set_axis(N[::-1]),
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
