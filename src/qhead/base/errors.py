"""The error that a user can mend, and how it reaches them."""

import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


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
    except (QheadError, OSError) as error:
        sys.exit(f"Error: {error}")
