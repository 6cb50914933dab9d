import random

import pytest
from dvc.utils.serialize import load_yaml, modify_yaml

from qhead.base.errors import QheadError
from qhead.base.yaml import dump_yaml, read_yaml

LOOKALIKES = [
    *("NO", "on", "y", "12:30", "1e3", "08", "0o7", "1_000", "2024-01-01", "null", "true", "~"),
    *("", " ", "\t", "=", "<<", "?", "a: b", "a\nb", "#", "${x}", "größe", ".inf"),
]


def test_values_survive_dvc_reading_and_rewriting_them(tmp_path):
    rng = random.Random(0)
    texts = LOOKALIKES + ["".join(rng.choices("a1 :?-,.[{#'\"\\\t%&*", k=3)) for _ in range(100)]
    value = {"z": texts, "again": texts, "a": [1e-5, 3, None, True], "keys": dict.fromkeys(texts)}
    path = tmp_path / "params.yaml"
    path.write_text(dump_yaml(value), encoding="utf-8")
    assert read_yaml(path) == load_yaml(path) == value
    assert list(read_yaml(path)) == list(value)
    assert "&id" not in path.read_text(encoding="utf-8")
    with modify_yaml(path) as document:  # as `dvc exp run -S` does
        document["a"] = value["a"] = 2
    assert read_yaml(path) == value


def test_bare_words_are_text_as_they_are_for_dvc(tmp_path):
    (path := tmp_path / "params.yaml").write_text("columns:\n- NO\n- on\n- 12:30\nrate: 1e-05")
    assert read_yaml(path) == {"columns": ["NO", "on", "12:30"], "rate": 1e-5}


@pytest.mark.parametrize("text", [b"a: [", b"a: 1\na: 2", b"a: \xff", b"a: 2025-13-01"])
def test_a_broken_file_is_named(tmp_path, text):
    (path := tmp_path / "params.yaml").write_bytes(text)
    with pytest.raises(QheadError, match=r"params\.yaml is not valid YAML"):
        read_yaml(path)
