"""Makes a study in a folder of its own."""

import logging
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dvc.logger import set_loggers_level
from dvc.repo import Repo

from qhead.base import fingerprints
from qhead.base.errors import QheadError
from qhead.base.files import replacing, write_text
from qhead.study.defaults import default_params
from qhead.study.pipeline import Pipeline
from qhead.tables.settings import TableSettings

SAMPLE = Path(__file__).with_name("sample") / "pairs.csv"
INPUTS = "inputs"
STUDY_FORMAT = "2"
FORMAT_FILE = Path(fingerprints.FOLDER, "format")  # absent in format 1
PIPELINE = Pipeline(
    library=fingerprints.FOLDER,
    papers=f"{fingerprints.FOLDER}/papers",
    own_code=("my_circuits.py",),
    inputs=(INPUTS,),
    keeps_report=False,
)
# What running a study writes, beside what `create_study` does.
RESULTS = ("data", "metrics", "report", "dvc.lock")
GITIGNORE = "/data/\n/published/\n/report/\n/dvc_plots/\n__pycache__/\n"
DVCIGNORE = "__pycache__\n.partial-*\n"


def create_study(
    folder: Path,
    table: TableSettings,
    encoder: str | None = None,
    model: dict[str, Any] | None = None,
) -> None:
    """A git and DVC repository around a copy of `table.file`. Nothing is ever overwritten."""
    if encoder and encoder.startswith((".", "/", "~")) and not Path(encoder).is_dir():
        raise QheadError(f"--encoder: there is no folder {encoder}. Name a model or its folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        draft = Path(scratch)
        _write_study(draft, table, encoder, model)
        names = sorted(path.name for path in draft.iterdir())
        if taken := [name for name in (*names, *RESULTS) if (folder / name).exists()]:
            raise QheadError(
                f"{folder} already has {', '.join(taken)}, and nothing is ever overwritten. "
                "Name a new folder."
            )
        for name in names:
            (draft / name).rename(folder / name)


def write_pipeline(folder: Path, has_model: bool = True) -> None:
    pipeline = replace(PIPELINE, has_model=has_model).text()
    write_text(folder / "dvc.yaml", pipeline)
    (folder / "stages").mkdir()
    for script in set(re.findall(r"stages/\w+\.py", pipeline)):
        shutil.copyfile(fingerprints.PIPELINE / script, folder / script)


def write_fingerprints(folder: Path) -> None:
    with replacing(folder / fingerprints.FOLDER) as draft:
        for name, digest in fingerprints.installed().items():
            write_text(draft / name, f"{digest}\n")
        write_text(draft / FORMAT_FILE.name, f"{STUDY_FORMAT}\n")


def _write_study(
    folder: Path, table: TableSettings, encoder: str | None, model: dict[str, Any] | None
) -> None:
    source = Path(table.file)
    block = table.model_dump(mode="json", exclude_defaults=True)
    for key, home in (("file", INPUTS), ("test_file", f"{INPUTS}/test")):
        if key in block:
            original = Path(block[key])
            block[key] = f"{home}/{original.name}"
            (folder / home).mkdir()
            shutil.copyfile(original, folder / block[key])
    if encoder and Path(encoder).is_dir():
        copy = f"{INPUTS}/encoder"
        shutil.copytree(encoder, folder / copy, ignore=shutil.ignore_patterns(".*"))
        encoder = copy

    words = re.findall("[a-z0-9]+", source.stem.lower())
    name = "_".join(words) if words and words[0][0].isalpha() else "rows"
    blocks: dict[str, Any] = {"study": {"title": source.name, "paper": None}, "data": {name: block}}
    if source == SAMPLE:
        blocks = {"study": blocks["study"] | {"sample": True}, "data": {"sample": block}}
        blocks["seeds"] = "0-2"
    if encoder:
        blocks["encoder"] = {"name": encoder}
    params = default_params(table.kind, len(table.inputs), model=model, **blocks)
    write_text(folder / "params.yaml", params)
    write_text(folder / ".gitignore", GITIGNORE)
    write_text(folder / ".dvcignore", DVCIGNORE)
    shutil.copyfile(fingerprints.PIPELINE / "my_circuits.py", folder / "my_circuits.py")
    write_pipeline(folder)
    write_fingerprints(folder)
    _start_repository(folder)


def _start_repository(folder: Path) -> None:
    _git(folder, "init")
    with set_loggers_level(logging.ERROR), Repo.init(str(folder)) as repo:
        with repo.config.edit() as config:
            config["core"].update(analytics=False, check_update=False)
        # In DVC rather than git, so that pushing the study does not publish the user's rows.
        repo.add(str(folder / INPUTS))
    _git(folder, "add", "--all")
    author = ("-c", "user.name=qhead", "-c", "user.email=qhead@localhost")
    _git(folder, *author, "commit", "--no-gpg-sign", "--message", "Start the study")


def _git(folder: Path, *arguments: str) -> None:
    if not shutil.which("git"):
        raise QheadError("A study is a git repository, but git was not found. Install it.")
    result = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise QheadError(f"git {' '.join(arguments)} failed: {result.stderr.strip()}")
