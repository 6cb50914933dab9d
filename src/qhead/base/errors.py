"""The error that a user can mend, and how it reaches them."""

import errno
import os
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

# safetensors, torch and DVC each raise errors of their own, so these are known by their words.
FULL_DISK = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "disk is full")
NO_MEMORY = (os.strerror(errno.ENOMEM), "can't allocate memory", "out of memory", "bad_alloc")


class QheadError(ValueError):
    """Bad input. The message names the file, line or key, and the remedy."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for a name that is not among `choices`."""
    names = list(choices)
    close = get_close_matches(word, names, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(names)}."


def require_known(key: str, names: Iterable[str], choices: Collection[str]) -> None:
    """For a setting that refers to other settings by name."""
    for name in names:
        if name not in choices:
            raise QheadError(f"{key}: {name} is not available here. {suggest(name, choices)}")


@contextmanager
def plain_errors() -> Iterator[None]:
    """End a command or stage with the message alone: a traceback is for faults of ours."""
    try:
        yield
    except Exception as error:
        if isinstance(error, QheadError | OSError) or shortage(error):
            sys.exit(f"Error: {plainly(error)}")
        raise


def plainly(error: BaseException) -> str:
    """The error's message and, if the machine ran short of something, the remedy."""
    said = str(error).strip()
    if isinstance(error, QheadError) or not (remedy := shortage(error)):
        return said
    return f"{remedy}\nReason: {said.splitlines()[0]}" if said else remedy


def shortage(error: BaseException) -> str | None:
    if any(words in str(error) for words in FULL_DISK):
        return "the disk is full. Free some space, and run the command again."
    if isinstance(error, MemoryError) or any(words in str(error) for words in NO_MEMORY):
        return (
            "memory ran out. Use fewer qubits or rows, a smaller model or batch, or fewer "
            "--jobs with `qhead run`."
        )
    return None
