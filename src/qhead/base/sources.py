"""A name for a version of some code."""

from hashlib import sha256
from pathlib import Path

SUFFIXES = (".py", ".yaml", ".j2", ".css", ".js")


def source_digest(*paths: Path) -> str:
    """A hash of source files, and of those in folders, that is the same wherever they lie."""
    digest = sha256()
    for path in paths:
        root, files = (path, path.rglob("*")) if path.is_dir() else (path.parent, iter([path]))
        names = (file.relative_to(root).as_posix() for file in files if file.suffix in SUFFIXES)
        for name in sorted(names):
            # Read as text, so that a checkout with Windows line ends hashes the same.
            digest.update(f"{name}\0{(root / name).read_text(encoding='utf-8')}\0".encode())
    return digest.hexdigest()
