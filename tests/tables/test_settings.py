import pytest

from qhead.base.errors import QheadError
from qhead.base.settings import read_settings
from qhead.tables.settings import DataSettings, TableSettings
from qhead_papers.paraphrase.corpora import QqpSettings


def test_each_block_becomes_its_own_kind(write):
    text = """data:
      a: {corpus: qqp, train: 1000}
      b: {file: x.csv, text: t, label: 2024, positive: yes}
    """
    assert read_settings(write(text), DataSettings, "data") == {
        "a": QqpSettings(train=1000),
        "b": TableSettings(file="x.csv", text=("t",), label="2024", positive="yes"),
    }


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("{corpus: qpp}", "data.a: unknown corpus qpp. Did you mean qqp?"),
        ("{corpus: qqp, trian: 10}", "data.a: unknown key trian. Did you mean train?"),
        ("{corpus: qqp, train: -1}", "data.a.train: Input should be greater"),
        ("{corpus: mrpc, file: x.csv}", "data.a: give either a corpus"),
        ("{file: x.csv, text: t}", "data.a.label: Field required"),
        ("{file: x.csv, label: y}", "either text or numeric"),
        ("{file: x.csv, text: [a, b, c], label: y}", "two for pairs"),
        ("{file: x.csv, text: y, label: y}", "the column y is named twice"),
        ("{corpus: spam, validation: 0.5, test: 0.5}", "add up to less than 1"),
    ],
)
def test_a_fault_is_reported_once_under_its_key(write, block, message):
    with pytest.raises(QheadError) as error:
        read_settings(write(f"data: {{a: {block}}}"), DataSettings, "data")
    assert message in str(error.value)
    assert "\n" not in str(error.value)
