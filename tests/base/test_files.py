import os

import pytest

from qhead.base.errors import QheadError
from qhead.base.files import csv_cell, file_digest, replacing, write_json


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


def test_a_digest_follows_each_files_bytes(tmp_path):
    def digest(*contents):
        for place, content in enumerate(contents):
            (tmp_path / str(place)).write_bytes(content)
        return file_digest(tmp_path / "0", tmp_path / "1")

    assert digest(b"ab", b"c") == digest(b"ab", b"c") != digest(b"a", b"bc")


def test_json_is_strict(tmp_path):
    with pytest.raises(ValueError, match="not JSON compliant"):
        write_json(tmp_path / "summary.json", {"p": float("nan")})
    assert not list(tmp_path.iterdir())


def test_a_link_or_a_pipe_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to("real")
    with replacing(tmp_path / "link") as draft:
        draft.write_text("new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_text() == "new"
    os.mkfifo(tmp_path / "pipe")
    with replacing(tmp_path / "pipe") as draft:
        assert draft.is_fifo()
    assert (tmp_path / "pipe").is_fifo()


def test_a_file_never_replaces_a_folder(tmp_path):
    (tmp_path / "kept").touch()
    with pytest.raises(QheadError, match="is a folder"), replacing(tmp_path) as draft:
        draft.write_text("new")
    assert (tmp_path / "kept").exists()
