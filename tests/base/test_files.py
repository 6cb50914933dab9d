import pytest

from qhead.base.files import csv_cell, write_json


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("@user", "'@user"),
        ("-2+cmd", "'-2+cmd"),
        ("-1", "-1"),
        (-0.123456789, "-0.123457"),
        (float("nan"), ""),
        (None, ""),
        ("NA", "NA"),
    ],
)
def test_text_stays_text_and_numbers_stay_numbers(value, cell):
    assert csv_cell(value) == cell


def test_json_is_strict(tmp_path):
    with pytest.raises(ValueError, match="not JSON compliant"):
        write_json(tmp_path / "summary.json", {"p": float("nan")})
    assert not list(tmp_path.iterdir())
