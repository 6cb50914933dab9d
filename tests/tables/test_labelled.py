import pytest

from qhead.base.errors import QheadError
from qhead.tables import labelled, limits
from qhead.tables.build import build_dataset
from qhead.tables.dataset import Dataset
from qhead.tables.formats import table
from qhead.tables.proposal import propose
from qhead.tables.settings import TableSettings
from qhead.tables.summary import describe, summarise

CELLS = {
    "prose": lambda n: f"This is sentence number {n}",
    "word": lambda n: "w" + chr(97 + n % 26) * 3 + chr(97 + n // 26),
    "class": lambda n: n % 2,
    "count": lambda n: n,
    "code": lambda n: 100_000 + n * 7919 % 9973,
    "real": lambda n: n * 1.37 % 5 + 0.01,
    "split": lambda n: ["Train", "train", "training", "DEV", "test"][n % 5],
}


def made_of(**kinds):
    return [list(kinds), *([CELLS[kind](n) for kind in kinds.values()] for n in range(40))]


def labelled_with(*labels, repeats=10):
    return [["text", "label"], *([f"Text {n}", y] for n, y in enumerate(labels * repeats))]


@pytest.mark.parametrize(
    ("kinds", "choice"),
    [
        ({"s2": "prose", "s1": "prose", "ok": "class"}, {"text": ("s1", "s2"), "label": "ok"}),
        (
            {"hypothesis": "prose", "premise": "prose", "why": "prose", "y": "class"},
            {"text": ("premise", "hypothesis")},
        ),
        ({"text": "prose", "notes": "prose", "y": "class"}, {"text": ("text",)}),
        ({"term": "word", "y": "class"}, {"text": ("term",)}),
        ({"question": "prose", "part": "split", "Label": "class"}, {"split": "part"}),
        (
            {"PatientId": "code", "n": "count", "ref": "code", "acid": "real", "y": "class"},
            {"numeric": ("acid",)},
        ),
    ],
)
def test_columns_are_inferred(write, kinds, choice):
    assert propose(write(made_of(**kinds))).settings.model_dump(include=set(choice)) == choice


def test_an_open_choice_lists_the_candidates(write):
    path = write(made_of(title="prose", body="prose", paid="class", late="class"))
    with pytest.raises(QheadError, match=r"Candidates: title, body.\nName it with --text"):
        propose(path, label="paid")
    with pytest.raises(QheadError, match=r"Candidates: paid, late.\nName it with --label"):
        propose(path, text=["body"])
    with pytest.raises(QheadError, match=r"no column piad\. Did you mean paid"):
        propose(path, text=["body"], label="piad")
    assert propose(path, text=["Body"], label="LATE").settings.label == "late"


def test_a_file_sorted_by_class_is_judged_on_all_its_rows(write):
    rows = [[f"This is sentence {n}", "early" if n < 2500 else "late"] for n in range(3000)]
    assert propose(write([["text", "when"], *rows])).settings.positive == "late"


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (("1", "1.0", "0", "0.00"), ("0", "1")),
        (("1", "-1"), ("-1", "1")),
        (("10", "2", "1"), ("1", "2", "10")),
        (("Yes", "Yes", " yes", "YES ", "No"), ("No", "Yes")),
        (("spam", "spam", "ham"), ("ham", "spam")),
        (("duplicate", "duplicate", "not_duplicate"), ("not_duplicate", "duplicate")),
        (("safe", "safe", "unsafe"), ("unsafe", "safe")),
        (("cat", "dog", "dog"), ("dog", "cat")),
        (("NA", "EU", "none"), ("EU", "NA", "none")),
    ],
)
def test_classes_are_folded_and_the_positive_one_is_last(write, load, labels, classes):
    dataset = load(write(labelled_with(*labels)))
    assert dataset.schema.classes == classes
    assert len(dataset.rows) == 10 * len(labels)


def test_the_positive_class_can_be_named(write):
    block = {"file": str(write(labelled_with("yes", "no"))), "text": "text", "label": "label"}
    dataset = build_dataset(TableSettings(**block, positive=False))
    assert dataset.schema.classes == ("yes", "no")
    assert dataset.rows.set_index("input_0")["label"]["Text 1"] == 1
    with pytest.raises(QheadError, match="no class maybe"):
        build_dataset(TableSettings(**block, positive="maybe"))


def test_unusable_rows_are_reported_with_their_lines(reviews, write, load, tmp_path):
    faults = [
        ["Two\nlines", "good"],
        [" ", "good"],
        ["a", "b", "c"],
        ["Lone"],
        ["Hm", ""],
        ["Oh", "god"],
    ]
    load(write([reviews[0], *faults, *reviews[1:]])).save(tmp_path)
    dataset = Dataset.load(tmp_path)
    assert len(dataset.rows) == 41
    assert dataset.dropped_lines == {
        "blank text": [4],
        labelled.MALFORMED: [5, 6],
        "blank label": [7],
        "class with fewer than 3 rows": [8],
    }
    assert f"left out, {labelled.MALFORMED}: 2 (lines 5, 6)" in describe(summarise(dataset))


@pytest.mark.parametrize("cell", ["1e99", "about 3"])
def test_an_unreadable_number_never_reaches_training(write, load, cell):
    dataset = load(write([*made_of(x="real", y="class"), [cell, 1]]))
    assert dataset.dropped_lines == {"no number in x": [42]}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (labelled_with("-1", "-1.0"), "-1 in every row: a placeholder"),
        (labelled_with("good", "Good"), "two or more classes"),
        (labelled_with("a", "b", repeats=4), "8 usable rows"),
        (labelled_with(*(f"c{n}" for n in range(40)), repeats=1), "each with at least 3 rows"),
        (labelled_with(*(f"c{n}" for n in range(1001)), repeats=1), "limit is 1,000 classes"),
        ([*labelled_with("a", "b"), ["x" * 100_001, "a"]], "line 22: text has over 100,000"),
        ([*labelled_with("a", "b"), *[["x", "y", "z"]] * 9], "only 20 of 29 rows"),
        ([["text", "label"], *[["a b", 0], ["c d", 1]] * 10], "keeps repeated inputs together"),
    ],
)
def test_a_table_that_cannot_be_studied_is_explained(write, load, rows, message):
    with pytest.raises(QheadError, match=message):
        load(write(rows))


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_FILE_BYTES"])
def test_a_table_past_a_limit_is_refused(reviews, write, load, monkeypatch, limit):
    monkeypatch.setattr(limits if limit == "MAX_ROWS" else table, limit, 39)
    with pytest.raises(QheadError, match="Use a sample"):
        load(write(reviews))


def test_given_splits_are_kept_and_validation_is_carved_from_train(write, load):
    rows = [[f"Text {n}", n % 2, "train" if n < 40 else "Test"] for n in range(50)]
    dataset = load(write([["text", "label", "split"], *rows]))
    splits = dataset.rows.groupby("split")["input_0"].agg(list)
    assert splits["test"] == [f"Text {n}" for n in range(40, 50)]
    assert (len(splits["train"]), len(splits["validation"])) == (34, 6)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ([-1, "test"], "-1 in every test row"),
        ([1, "tset"], "line 22: 'tset' is not a split"),
        ([2, "test"], "the train split has no row of the class 2"),
    ],
)
def test_faulty_given_splits_are_explained(write, load, extra, message):
    rows = [[f"Text {n}", *([n % 2, "train"] if n < 20 else extra)] for n in range(25)]
    with pytest.raises(QheadError, match=message):
        load(write([["text", "label", "split"], *rows]))


def test_texts_and_swapped_pairs_shared_between_splits_are_counted(write, load):
    splits = ["train"] * 8 + ["dev"] * 2
    rows = [[f"A {n}", f"B {n}", n % 2, split] for n, split in enumerate(splits)]
    rows += [["b 0", "A  0", 0, "test"], ["A 1", "New", 1, "test"]]
    summary = summarise(load(write([["text_a", "text_b", "label", "split"], *rows])))
    assert summary["splits"]["test"] == {"rows": 2, "classes": {"0": 1, "1": 1}}
    assert summary["overlap"] == [
        {"splits": ["train", "validation"], "texts": 0, "rows": 0},
        {"splits": ["train", "test"], "texts": 3, "rows": 1},
        {"splits": ["validation", "test"], "texts": 0, "rows": 0},
    ]
