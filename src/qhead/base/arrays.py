"""Arrays in safetensors files, with a checksum: the format would not notice a zeroed tail."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from qhead.base.errors import QheadError
from qhead.base.files import replacing


def save_arrays(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    dense = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with replacing(path) as draft:
        draft.touch()
        usual_mode = draft.stat().st_mode  # safetensors would let only its owner read the file
        try:
            # One key alone: safetensors writes several in a random order.
            save_file(dense, draft, {"crc32": _checksum(dense)})
        except SafetensorError as error:
            raise OSError(f"{path} could not be written: {error}") from None
        draft.chmod(usual_mode)


def load_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """A file with no checksum, as other programs write, is taken as it is."""
    remedy = "Copy it again, or rerun the stage that makes it."
    try:
        with safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            expected = (file.metadata() or {}).get("crc32")
    except FileNotFoundError:
        raise QheadError(f"{path} is missing. {remedy}") from None
    except SafetensorError:
        raise QheadError(f"{path} is damaged or cut short. {remedy}") from None
    if expected and expected != _checksum(arrays):
        raise QheadError(f"{path} is damaged: its checksum does not match. {remedy}")
    return arrays


def _checksum(arrays: Mapping[str, NDArray[Any]]) -> str:
    checksum = 0
    for name, array in sorted(arrays.items()):
        checksum = crc32(f"{name} {array.dtype.name} {array.shape}".encode(), checksum)
        checksum = crc32(array.ravel().view(np.uint8).data, checksum)
    return f"{checksum:08x}"
