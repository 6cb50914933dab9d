import pandas as pd
import pytest

from qhead.base.errors import QheadError
from qhead.tables.formats import table
from qhead.tables.schema import Schema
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
