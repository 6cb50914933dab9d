import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from qhead.base.arrays import load_arrays, save_arrays
from qhead.base.errors import QheadError

ARRAYS = {
    "transposed": np.arange(1, 601, dtype=np.float32).reshape(20, 30).T,
    "scalar": np.array(2.5),
    "empty": np.empty((0, 3), np.int64),
    "flags": np.array([True, True]),
}


def test_arrays_come_back_as_they_were_and_give_the_same_bytes(tmp_path):
    save_arrays(tmp_path / "one", ARRAYS)
    save_arrays(tmp_path / "two", dict(reversed(ARRAYS.items())))
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    for load in (load_arrays, load_file):
        for name, array in ARRAYS.items():
            np.testing.assert_array_equal(load(tmp_path / "one")[name], array, strict=True)


def test_whoever_may_read_other_files_may_read_these(tmp_path):
    save_arrays(tmp_path / "arrays", ARRAYS)
    (tmp_path / "plain").touch()
    assert (tmp_path / "arrays").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_file_without_a_checksum_opens(tmp_path):
    save_file({"x": np.ones(3)}, tmp_path / "plain")
    assert load_arrays(tmp_path / "plain")["x"].tolist() == [1, 1, 1]


@pytest.mark.parametrize("tail", [b"", bytes(300)])
def test_a_lost_tail_is_refused(tmp_path, tail):
    save_arrays(path := tmp_path / "weights", ARRAYS)
    path.write_bytes(path.read_bytes()[:-300] + tail)
    with pytest.raises(QheadError, match="weights is damaged"):
        load_arrays(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(QheadError, match="weights is missing"):
        load_arrays(tmp_path / "weights")
