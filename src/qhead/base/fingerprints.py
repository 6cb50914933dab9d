"""Ties a study to the code that made its results.

A study outside the repository has no `src/` for its stages to depend on. They depend instead on
one small file for each of the library's folders, which holds a hash of that folder.
"""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from qhead.base.errors import QheadError

LIBRARY = Path(__file__).resolve().parents[1]
# A wheel carries the pipeline's files. An editable install finds them in the repository.
PIPELINE = LIBRARY / "pipeline" if (LIBRARY / "pipeline").is_dir() else LIBRARY.parents[1]
FOLDER = "fingerprints"
SOURCES = (".py", ".yaml", ".j2", ".css", ".js")


def installed() -> dict[str, str]:
    packages = sorted(path.parent for path in LIBRARY.glob("*/__init__.py"))
    return {
        **{package.name: _digest(package.rglob("*"), package) for package in packages},
        "pipeline": _digest([PIPELINE / "dvc.yaml", *PIPELINE.glob("stages/*.py")], PIPELINE),
    }


def outdated(study: Path) -> list[str]:
    """The parts of the installed code that are not as the study recorded them."""
    files = {study / FOLDER / name: digest for name, digest in installed().items()}
    return [
        file.name
        for file, digest in files.items()
        if not file.is_file() or file.read_bytes().strip() != digest.encode()
    ]


def require_current(study: Path) -> None:
    if changed := outdated(study):
        raise QheadError(
            f"This study was set up with another version of qhead (changed: {', '.join(changed)}). "
            "Run `qhead upgrade` in its folder; the stages that the change affects will rerun."
        )


def _digest(files: Iterable[Path], root: Path) -> str:
    digest = sha256()
    for name in sorted(
        path.relative_to(root).as_posix() for path in files if path.suffix in SOURCES
    ):
        # Read as text, so that a checkout with Windows line ends hashes the same.
        digest.update(f"{name}\0{(root / name).read_text(encoding='utf-8')}\0".encode())
    return digest.hexdigest()
