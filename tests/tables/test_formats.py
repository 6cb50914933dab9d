import csv
import json

import numpy as np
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


POINTS = [[n / 4 - 3, (n * 7 % 11) / 2, n % 2] for n in range(24)]


def points(dataset):
    return sorted(dataset.rows[["input_0", "input_1", "label"]].to_numpy().tolist())


@pytest.mark.parametrize(
    ("name", "top", "line"),
    [
        ("t.txt", "", "  {}   {} {}\n"),
        ("t.dat", "u v label\n", "{} {} {}\n"),
        ("t.csv", "0,1,2\n", "{},{},{}\n"),
        ("heart", "", "{2} 1:{0} 2:{1}\n"),
        (
            "t.arff",
            "% A note\n@relation r\n@attribute u real\n@attribute 'v w' numeric\n"
            "@attribute kind {0,1}\n@data\n",
            "{},{},{}\n",
        ),
    ],
)
def test_the_formats_of_published_tables(write, load, name, top, line):
    path = write(top + "".join(line.format(*row) for row in POINTS), name)
    assert points(load(path, label="2" if top.startswith("0") else None)) == POINTS


def test_an_npz_archive_may_bring_its_splits(tmp_path, load):
    x, y = np.array(POINTS)[:, :2], np.array(POINTS)[:, 2]
    np.savez(tmp_path / "t.npz", X_train=x[:18], y_train=y[:18], X_test=x[18:], y_test=y[18:])
    dataset = load(tmp_path / "t.npz")
    assert points(dataset) == POINTS
    assert dataset.inputs[dataset.rows["split"] == "test"].to_numpy().tolist() == x[18:].tolist()


def test_an_npz_archive_is_never_unpickled(tmp_path, load):
    np.savez(tmp_path / "t.npz", X=np.array([{}], dtype=object))
    with pytest.raises(QheadError, match="not a readable npz"):
        load(tmp_path / "t.npz")


def test_a_nominal_attribute_is_a_category_even_as_numbers(write, load):
    top = "@relation r\n@attribute u real\n@attribute ward {1,2,3}\n@attribute k {a,b}\n@data\n"
    lines = (f"{n / 3 if n else '?'},{n % 3 + 1},{'ab'[n % 2]}\n" for n in range(24))
    dataset = load(write(top + "".join(lines), "t.arff"))
    assert (dataset.schema.categorical, len(dataset.rows)) == (("ward",), 24)


def test_a_label_then_spaces_then_a_sentence(write, load):
    sentences = [f"cook {'a' * n} prepares meal ." for n in range(1, 21)]
    lines = (f"{n % 2}  {sentence}\n" for n, sentence in enumerate(sentences))
    assert texts(load(write("".join(lines), "t.txt"))) == sorted(sentences)


def test_joined_files_repeat_their_header(reviews, write, load, expected):
    assert load(write([*reviews[:9], reviews[0], *reviews[9:], reviews[0]])).rows.equals(expected)


def test_a_hidden_sheet_is_passed_over_and_an_error_is_no_class(reviews, tmp_path, load):
    book = Workbook()
    old, new = book.create_sheet("Old"), book.active
    old.sheet_state = "hidden"
    for row in [*reviews, *reviews]:
        old.append(row)
    for row in [*reviews, *[["Lost in a lookup", "#N/A"]] * 4]:
        new.append(row)
    book.save(tmp_path / "t.xlsx")
    dataset = load(tmp_path / "t.xlsx")
    assert (len(dataset.rows), dataset.dropped) == (40, {"blank label": 4})
    old.sheet_state = "visible"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(QheadError, match="--sheet"):
        load(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Przesyłka dotarła późno, słaba jakość", "cp1250"),
        ("Příliš pomalé doručení, špatně zabaleno", "cp1250"),
        ("Доставка была очень медленной", "cp1251"),
    ],
)
def test_another_code_page_is_asked_for(write, load, text, encoding):
    rows = [["text", "label"], *([f"{text} {n}", n % 2] for n in range(20))]
    path = write(rows, encoding=encoding)
    with pytest.raises(QheadError, match="--encoding"):
        load(path)
    assert texts(load(path, {"encoding": encoding}))[0] == f"{text} 0"


@pytest.mark.parametrize(("decimal", "value"), [("both", 1.125), ("comma", 1125)])
def test_two_decimal_marks_are_a_question(write, load, decimal, value):
    rows = [[f"{n},5", f"{n % 7 + 1}.125", n % 2] for n in range(20)]
    path = write([["heat", "density", "label"], *rows], delimiter=";")
    with pytest.raises(QheadError, match=r"line 2: 1\.125 in density.*--decimal"):
        load(path)
    assert load(path, {"decimal": decimal}).inputs.min().tolist() == [0.5, value]


def test_a_comma_far_down_the_file_is_seen(write, load):
    rows = [[n % 50, n % 3] for n in range(1100)]
    with pytest.raises(QheadError, match="line 1102: 7,250"):
        load(write([["dose", "label"], *rows, ["7,250", 1]], delimiter=";"))


@pytest.mark.parametrize(
    ("name", "content"),
    [("t.csv", "1," * 20_000), ("t.txt", "1 " * 20_000)],
    ids=["commas", "spaces"],
)
def test_too_many_columns_are_refused(write, load, name, content):
    with pytest.raises(QheadError, match="over 10,000 columns"):
        load(write(content, name))


def test_sums_grouped_in_thousands_need_no_question_beside_decimal_commas(write, load):
    rows = [[f"{60 + n},5", f"{20 + n}.250", n % 2] for n in range(40)]
    dataset = load(write([["weight", "income", "label"], *rows], delimiter=";"))
    assert sorted(dataset.inputs["input_1"]) == [20_250 + 1000 * n for n in range(40)]
