import errno
import os
import resource
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import torch
from pyarrow import parquet
from safetensors import SafetensorError

from qhead.base.arrays import save_arrays
from qhead.base.errors import plain_errors
from qhead.base.files import write_csv, write_text

FULL = Path("/dev/full")


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("write", "value"),
    [(write_text, "x" * 999), (write_csv, [{"x": 1}] * 999), (save_arrays, {"x": np.ones(999)})],
)
def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path, write, value):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(SystemExit, match="Error: "), plain_errors(), files_limited_to(100):
        write(path, value)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def fail_as_safetensors_does():
    raise SafetensorError(f"I/O error: {os.strerror(errno.ENOSPC)} (os error 28)")


@pytest.mark.skipif(not FULL.exists(), reason="no device that is always full")
@pytest.mark.parametrize(
    "write",
    [
        lambda file: file.write(b"text"),
        lambda file: parquet.write_table(pa.table({"x": [1]}), file),
        lambda file: fail_as_safetensors_does(),
    ],
)
def test_a_full_disk_is_explained(write):
    explained = pytest.raises(SystemExit, match=r"the disk is full\. Free some space")
    with explained, plain_errors(), FULL.open("wb", buffering=0) as file:
        write(file)


@pytest.mark.parametrize("allocate", [bytearray, np.empty, torch.empty, pa.allocate_buffer])
def test_running_out_of_memory_is_explained(allocate):
    with pytest.raises(SystemExit, match=r"memory ran out\. Use fewer"), plain_errors():
        allocate(2**57)


def test_a_fault_of_ours_keeps_its_traceback():
    with pytest.raises(RuntimeError), plain_errors():
        raise RuntimeError("shapes differ")
