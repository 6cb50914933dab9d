import numpy as np
import pandas as pd
import pytest

from qhead.base.errors import QheadError
from qhead.tables.formats import table
from qhead.tables.schema import Schema
from qhead.tables.settings import Format
from qhead.tables.unlabelled import read_inputs


def schema(kind, *columns):
    return Schema(kind=kind, columns=columns, label="label", classes=("0", "1"))


TEXT, PAIR, NUMERIC = schema("text", "body"), schema("pair", "a", "b"), schema("numeric", "u", "v")


def read(path, *arguments):
    return pd.concat(read_inputs(path, *arguments)).astype(object).fillna("?").to_numpy().tolist()


def test_every_row_keeps_its_place_and_unusable_ones_are_missing(write, monkeypatch):
    monkeypatch.setattr(table, "CHUNK_ROWS", 2)
    path = write("B,id,A\nb1,1,a1\n,2,a2\n,,\n\nb4,4\nNA,5,null\n,,\n\n")
    chunks = list(read_inputs(path, PAIR))
    assert [chunk.index.tolist() for chunk in chunks] == [[2, 3], [4, 6], [7]]
    assert read(path, PAIR) == [["a1", "b1"], *[["?", "?"]] * 3, ["null", "NA"]]


@pytest.mark.parametrize("header", ["", "body\n"])
@pytest.mark.parametrize("name", ["t.txt", "t.csv"])
def test_a_list_of_texts_needs_no_header(write, header, name):
    path = write(f"{header}Well, it works\n\nNot for me\n123\n", name)
    assert read(path, TEXT) == [["Well, it works"], ["?"], ["Not for me"], ["123"]]


@pytest.mark.parametrize(
    ("content", "model", "columns", "rows"),
    [
        ("a,b\nOne,Two\n", PAIR, ["b", "a"], [["Two", "One"]]),
        ("It is one\tIt is two\n", PAIR, [], [["It is one", "It is two"]]),
        ('body\n"One, two\nthree"\n', TEXT, [], [["One, two\nthree"]]),
        ("v;u\n1,5;2\nx;3\n", NUMERIC, [], [[2, 1.5], ["?", "?"]]),
        ("1,2\n3,4\n", NUMERIC, [], [[1, 2], [3, 4]]),
    ],
)
def test_inputs_are_named_given_or_plain_to_see(write, content, model, columns, rows):
    assert read(write(content), model, columns) == rows


@pytest.mark.parametrize(
    ("content", "model", "columns", "message"),
    [
        ("id,text1,text2,label\n7,One,Two,-1\n", PAIR, [], "no column a, b"),
        ("x,y\n1,2\n", NUMERIC, [], "no column u, v"),
        ("Great\nNot for me\n", TEXT, [], "Its columns: Great"),
        ("text,title\nIt is one,It is two\n", TEXT, [], "Its columns: text, title"),
        ("id,mood\n" + "1,glad\n2,sad\n" * 3, TEXT, [], "no column body"),
        ("a,b\nOne,Two\n", PAIR, ["a"], "reads 2 column"),
    ],
)
def test_inputs_are_never_guessed(write, content, model, columns, message):
    with pytest.raises(QheadError, match=message):
        read_inputs(write(content), model, columns)


def test_a_header_alone_gives_no_rows(write):
    assert list(read_inputs(write("a,b\n"), PAIR)) == []


def test_rows_are_read_only_as_they_are_asked_for(write):
    chunks = read_inputs(write("a,b\n" + "One,Two\n" * 5000 + '"Open,Two\n'), PAIR)
    assert len(next(chunks)) == table.CHUNK_ROWS
    with pytest.raises(QheadError, match="line 5002"):
        list(chunks)


@pytest.mark.parametrize(
    "lines",
    [
        ["It was cold", "Body", "Nice enough"],
        ["4 stars for this", "10 of 10"],
        ["Dull, said one", 'Fine, said "another'],
    ],
)
def test_a_plain_text_file_is_one_text_a_line(write, lines):
    assert read(write("\n".join(lines), "t.txt"), TEXT) == [[line] for line in lines]


@pytest.mark.parametrize("is_format_1", [False, True])
def test_without_a_header_the_recorded_positions_hold(write, load, is_format_1):
    rows = [[70_000_000 + n**5, "BM"[n % 2], n / 3, n / 7] for n in range(20)]
    model = load(write(rows, "train.csv")).schema
    if is_format_1:
        model = Schema(**model.model_dump(include={"kind", "columns", "label", "classes"}))
    for row in ("123,B,1.5,2", "123,1.5,2", "1.5,2"):
        assert read(write(row), model) == [[1.5, 2]]
    with pytest.raises(QheadError, match="5 column"):
        read(write("9,123,B,1.5,2"), model)


def test_a_rows_numbers_do_not_depend_on_its_neighbours(write, load):
    rows = [[f"{n},5", f"{n + 20}.250", n % 2] for n in range(20)]
    path = write([["u", "v", "label"], *rows], "train.csv", delimiter=";")
    model = load(path, {"decimal": ","}).schema
    for others in ("", "1,5;2\n", "1.5;2.25\n"):
        assert read(write(f"u;v\n70;41.500\n{others}"), model)[0] == [70, 41500]
    with pytest.raises(QheadError, match="--decimal"):
        read(write("u;v\n70;41.500\n"), NUMERIC)
    with pytest.raises(QheadError, match="--decimal"):
        read(write("u\tv\n70\t41.500\n1\t2,5\n"), model)
    assert read(write("u|v\n70|41.500\n"), model, (), Format(decimal=",")) == [[70, 41500]]


def test_a_hole_is_left_to_be_filled_but_a_word_is_not(write):
    model = NUMERIC.model_copy(update={"missing": "fill"})
    found = pd.concat(read_inputs(write("5,\n1,2\n?,3\nlots,4\n6,7\n"), model))
    np.testing.assert_array_equal(found, [[5, np.nan], [1, 2], [np.nan, 3], [np.nan] * 2, [6, 7]])
