"""DVC rewrites two files in place, so a full disk leaves them cut short and the study stuck."""

import re
import sys
from pathlib import Path

from dvc.repo import Repo
from dvc.rwlock import RWLOCK_FILE, RWLockFileCorruptedError, rwlock
from dvc.schema import COMPILED_LOCKFILE_SCHEMA
from dvc.utils.serialize import parse_yaml

from qhead.base.files import write_text

LOCK = Path("dvc.lock")


def require_unshared(repo: Repo, reads: list[str], writes: list[str]) -> None:
    """`dvc repro` unlocks the repository while a command runs, and locks only its paths."""
    hardlink = repo.config["core"].get("hardlink_lock", False)
    try:
        with rwlock(repo.tmp_dir, repo.fs, " ".join(sys.argv), reads, writes, hardlink):
            pass
    except RWLockFileCorruptedError:
        Path(repo.tmp_dir, RWLOCK_FILE).unlink()  # no process can get past it, so none holds it


def mend_lock() -> bool:
    """Drop the unfinished last entry of dvc.lock, if that is all that is wrong with it."""
    if not LOCK.exists() or _is_valid(text := LOCK.read_text("utf-8", errors="replace")):
        return False
    entries = [entry.start() for entry in re.finditer(r"(?m)^  \S", text)]
    whole = text[: entries[-1]] if len(entries) > 1 else "schema: '2.0'\n"
    if _is_valid(whole):
        write_text(LOCK, whole)
    return _is_valid(whole)


def _is_valid(text: str) -> bool:
    try:
        COMPILED_LOCKFILE_SCHEMA(parse_yaml(text, LOCK))
    except Exception:  # ruamel's, by way of DVC, or those of DVC's schema library
        return False
    return True
