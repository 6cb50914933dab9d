"""Finding an encoder's files, on the Hugging Face Hub or in a folder, and naming their version."""

import hashlib
import re
import sys
from contextlib import suppress
from pathlib import Path

from qhead.base.errors import QheadError
from qhead.base.quiet import no_warnings

FOLDER_REVISION = "sha256:"

# Repositories often hold the same weights in several formats. One is enough.
CONFIGURATION = ["*.json", "*.txt", "*.model", "*.jinja"]
WEIGHT_FORMATS = ["*.safetensors", "*pytorch_model*.bin"]
OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]


def resolve_revision(name: str, revision: str | None) -> str:
    """A commit hash, or for a folder a hash of its content."""
    if Path(name).is_dir():
        found = folder_revision(Path(name))
        if revision not in (None, found):
            raise QheadError(
                f"encoder.revision is {revision}, but the folder {name} holds {found}. "
                "Set encoder.revision to null to use the folder as it is."
            )
        return found
    if revision and re.fullmatch("[0-9a-f]{40}", revision):
        return revision
    return model_folder(name, revision).name


def folder_revision(folder: Path) -> str:
    digest = hashlib.sha256()
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    for file in sorted(files, key=Path.as_posix):
        if not any(part.startswith(".") for part in file.parts):
            with (folder / file).open("rb") as content:
                digest.update(file.as_posix().encode())
                digest.update(hashlib.file_digest(content, "sha256").digest())
    return FOLDER_REVISION + digest.hexdigest()


def find_folder(name: str, revision: str, saved_model: Path) -> Path:
    """The encoder folder that a saved model was trained on: within it, or in a study above it."""
    parents = saved_model.resolve().parents
    for folder in (saved_model / "encoder", Path(name), *(parent / name for parent in parents)):
        if folder.is_dir() and folder_revision(folder) == revision:
            return folder
    raise QheadError(
        f"{saved_model} was trained on the encoder in the folder {name}, which is missing or has "
        f"changed since. Copy that folder, as it was, to {saved_model / 'encoder'}."
    )


def model_folder(name: str, revision: str | None) -> Path:
    """Where the encoder's files are, once downloaded. A cached one never touches the network."""
    if Path(name).is_dir():
        return Path(name)
    # As in sentence-transformers, a bare name is first taken to be one of theirs.
    repositories = [name] if "/" in name else [f"sentence-transformers/{name}", name]
    for offline in (True, False):
        reason = "no whole copy with weights was found"
        if not offline:
            print(f"Downloading the encoder {name}", file=sys.stderr)
        for repository in repositories:
            try:
                if folder := _snapshot(repository, revision, offline):
                    return folder
            except (OSError, ValueError) as error:
                reason = str(error).strip().splitlines()[0]
    at = f" at revision {revision}" if revision else ""
    raise QheadError(
        f"encoder.name: {name} is not a folder, and could not be fetched from the Hugging Face "
        f"Hub{at}. Check the spelling and the connection, or name a folder that holds the model."
        f"\nReason: {reason}"
    )


def _snapshot(repository: str, revision: str | None, offline: bool) -> Path | None:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    for weights in WEIGHT_FORMATS:
        with no_warnings(), disable_progress_bars():
            location = snapshot_download(
                repository,
                revision=revision,
                allow_patterns=[*CONFIGURATION, weights],
                ignore_patterns=OTHER_RUNTIMES,
                local_files_only=offline,
            )
        folder = Path(str(location))
        if any(folder.rglob(weights)) and _is_whole(repository, folder):
            return folder
    return None


def _is_whole(repository: str, snapshot: Path) -> bool:
    """A copy cached by transformers alone lacks the pooling, and would give other vectors."""
    from huggingface_hub import get_cached_repo_tree, try_to_load_from_cache
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    # Where there is a listing, snapshot_download has checked the files against it.
    with suppress(CachedRepoTreeNotFoundError):
        return bool(get_cached_repo_tree(repository, revision=snapshot.name))
    # Otherwise sentence-transformers fetched it, and either found this file or noted its absence.
    return try_to_load_from_cache(repository, "modules.json", revision=snapshot.name) is not None
