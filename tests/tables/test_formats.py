import csv
import json

import pandas as pd
import pytest
from openpyxl import Workbook

from qhead.base.errors import QheadError
from qhead.tables.formats import settle
from qhead.tables.proposal import propose


def texts(dataset):
    return sorted(dataset.rows["input_0"])


@pytest.fixture
def expected(reviews, write, load):
    dataset = load(write(reviews, "plain.csv"))
    assert texts(dataset) == sorted(text for text, _ in reviews[1:])
    return dataset.rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_separators_and_encodings(reviews, write, load, expected, encoding, delimiter):
    assert load(write(reviews, encoding=encoding, delimiter=delimiter)).rows.equals(expected)


@pytest.mark.parametrize(
    "layout",
    [
        lambda rows: [["Survey of 2026"], [], *rows],
        lambda rows: [["Survey of 2026", ""], ["", ""], *rows[:9], ["", ""], [], *rows[9:]],
        lambda rows: [["Exported", "May 2026"], *rows],
        lambda rows: [["sep=", ""], *rows],
        lambda rows: [["", *row, ""] for row in rows],
        lambda rows: [[n or "", *row] for n, row in enumerate(rows)],
        lambda rows: [[f" {cell} " for cell in reversed(row)] for row in rows],
        lambda rows: rows[1:],
    ],
    ids=[
        "title",
        "blank rows",
        "note",
        "sep line",
        "empty columns",
        "index",
        "spaces",
        "no header",
    ],
)
def test_spreadsheet_layouts(reviews, write, load, expected, layout):
    dataset = load(write(layout(reviews), delimiter=";"))
    assert dataset.rows.equals(expected)
    assert dataset.dropped == {}


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("t.jsonl", lambda frame, path: frame.to_json(path, orient="records", lines=True)),
        ("t.json", lambda frame, path: frame.to_json(path, orient="records", indent=2)),
        ("t.parquet", lambda frame, path: frame.astype({"label": "category"}).to_parquet(path)),
        ("t.xlsx", lambda frame, path: frame.to_excel(path, startrow=2, startcol=1)),
    ],
)
def test_typed_formats(reviews, tmp_path, load, expected, name, save):
    save(pd.DataFrame(reviews[1:], columns=reviews[0]), tmp_path / name)
    assert load(tmp_path / name).rows.equals(expected)


def test_the_sheet_with_the_table_is_chosen_and_named(reviews, tmp_path):
    book = Workbook()
    book.active.append(["Collected in May"])
    sheet = book.create_sheet("Answers")
    for row in reviews:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert propose(tmp_path / "t.xlsx").settings.sheet == "Answers"


@pytest.mark.parametrize(
    "odd",
    [
        ['"Never closed', "a plain one"],
        ['"Opened here', 'and closed a row later"'],
        ['"Yes" she said', 'a 5" nail'],
    ],
)
def test_quotation_marks_in_a_tab_separated_file_lose_no_rows(reviews, write, load, odd):
    rows = [*reviews[:5], *([text, "good"] for text in odd), *reviews[5:]]
    dataset = load(write("".join("\t".join(row) + "\n" for row in rows), "t.tsv"))
    assert texts(dataset) == sorted(text for text, _ in rows[1:])


def test_quoras_quoted_rows_may_span_lines(write, load):
    rows = [[n, 2 * n, 2 * n + 1, f'Is "{n}" odd?', f"Why is {n}\nodd?", n % 2] for n in range(30)]
    header = ["id", "qid1", "qid2", "question1", "question2", "is_duplicate"]
    dataset = load(write([header, *rows], "t.tsv", delimiter="\t", quoting=csv.QUOTE_ALL))
    assert sorted(dataset.inputs.to_numpy().tolist()) == sorted(row[3:5] for row in rows)


def test_colas_layout_has_no_header(write, load):
    lines = (
        f'gj0{n // 10}\t{n % 2}\t{"" if n % 2 else "*"}\t"We saw {n} of them.\n'
        for n in range(1, 31)
    )
    dataset = load(write("".join(lines), "t.tsv"))
    assert (dataset.schema.columns, dataset.schema.label) == (("column_4",), "column_2")
    assert len(dataset.rows) == 30


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_words_for_nothing_stay_text(reviews, write, load, name):
    odd = ["NA", "null", "123", "1.50", "None", "nan", "007"]
    rows = [*reviews, *([text, "good"] for text in odd)]
    lines = "".join(json.dumps({"text": text, "label": label}) + "\n" for text, label in rows[1:])
    assert set(odd) < set(texts(load(write(rows if name == "t.csv" else lines, name))))


@pytest.mark.parametrize(
    "spell",
    [
        lambda x: f"{x:.2f}",
        lambda x: f"{x:.2f}".replace(".", ","),
        lambda x: f"{x:,.2f}",
        lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,")),
        lambda x: f"{x:,.2f}".translate(str.maketrans(",.", "\N{NO-BREAK SPACE},")),
        lambda x: f"{x:.2f}".replace("-", "\N{MINUS SIGN}"),
        lambda x: f"{x:.8e}",
    ],
)
def test_numbers_as_people_write_them(write, load, spell):
    values = [n * 300 + 0.25 for n in range(-15, 15)]
    rows = [[spell(x), spell(-x), n % 2] for n, x in enumerate(values)]
    dataset = load(write([["mass", "loss", "label"], *rows], delimiter=";"))
    assert sorted(dataset.inputs.to_numpy().tolist()) == [[x, -x] for x in values]


def test_a_comma_that_could_be_either_is_refused(write, load):
    rows = [[f"{n},500", n % 2] for n in range(1, 30)]
    with pytest.raises(QheadError, match="decimals or thousands"):
        load(write([["mass", "label"], *rows]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_encoding_does_not_depend_on_where_the_preview_ends(write, monkeypatch, encoding):
    text = "text,label\n" + "A café by the sea \N{WATER WAVE} and a view,1\n" * 9
    path = write(text, encoding=encoding)
    for size in range(200, 300, 2):
        monkeypatch.setattr(settle, "PREVIEW_BYTES", size)
        assert path.read_text(settle.text_encoding(path, None)) == text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", b"text,label\n", "no rows"),
        ("t.csv", b'text,label\nfine,1\n"left open,0\nmore,1\n', "line 3: a quotation mark"),
        ("t.csv", bytes(range(256)) * 9, "Save it as UTF-8"),
        ("t.csv", "text,label\n这是一部很好的电影,1\n".encode("gbk") * 20, "Save it as UTF-8"),
        ("t.xlsx", b"text,label", "not a readable xlsx"),
        ("t.parquet", b"text,label", "not a readable Parquet"),
        ("t.json", b'[{"text": ', "no JSON objects"),
        ("t.jsonl", b"text,label", "no JSON objects"),
        ("t.xls", b"", "save it as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_explained(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(QheadError, match=message) as error:
        propose(tmp_path / name)
    assert name in str(error.value)
