"""Progress bars for long work."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, label: str, **options: Any) -> tqdm:
    """A bar on standard error that appears only once the work has proved slow."""
    return tqdm(items, desc=label, **{"delay": 2, "mininterval": 1, "leave": False, **options})
