import shutil

from qhead.base import fingerprints
from qhead.base.sources import source_digest


def test_a_digest_follows_code_and_names_but_not_place_or_line_ends(tmp_path):
    for folder, text in {"a": b"x = 1\n", "b": b"x = 1\r\n", "c": b"x = 2\n"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "code.py").write_bytes(text)
    (tmp_path / "b/code.pyc").write_bytes(b"\xff")
    a, b, c = (source_digest(tmp_path / folder) for folder in "abc")
    assert a == b != c
    assert source_digest((tmp_path / "a/code.py").rename(tmp_path / "a/other.py")) != a


def test_editing_a_paper_changes_its_fingerprint_alone(tmp_path, monkeypatch):
    for package in ("qhead/study", "qhead_papers"):
        shutil.copytree(fingerprints.LIBRARY.parent / package, tmp_path / "src" / package)
    monkeypatch.setattr(fingerprints, "LIBRARY", tmp_path / "src/qhead")
    monkeypatch.setattr(fingerprints, "PAPERS", tmp_path / "src/qhead_papers")
    before = fingerprints.installed()
    (tmp_path / "src/qhead_papers/addition.py").touch()
    assert dict(fingerprints.installed().items() - before.items()).keys() == {"papers"}
