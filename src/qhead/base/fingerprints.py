"""Ties a study to the code that made its results.

A study outside the repository has no `src/` for its stages to depend on. They depend instead on
one small file for each of the library's folders, which holds a hash of that folder.
"""

from pathlib import Path

from qhead.base.errors import QheadError
from qhead.base.sources import source_digest

LIBRARY = Path(__file__).resolve().parents[1]
PAPERS = LIBRARY.with_name("qhead_papers")
# A wheel carries the pipeline's files. An editable install finds them in the repository.
PIPELINE = LIBRARY / "pipeline" if (LIBRARY / "pipeline").is_dir() else LIBRARY.parents[1]
FOLDER = "fingerprints"


def installed() -> dict[str, str]:
    packages = sorted(path.parent for path in LIBRARY.glob("*/__init__.py"))
    return {
        **{package.name: source_digest(package) for package in packages},
        "papers": source_digest(PAPERS),
        "pipeline": source_digest(LIBRARY / "study/pipeline.py", PIPELINE / "stages"),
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
