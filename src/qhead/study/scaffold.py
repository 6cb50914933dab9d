"""Makes a study in a folder of its own, and carries it over to another version of qhead."""

import logging
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from dvc.logger import set_loggers_level
from dvc.repo import Repo
from jinja2 import Environment

from qhead.base import fingerprints
from qhead.base.errors import QheadError
from qhead.base.files import write_text
from qhead.features.encoder_settings import EncoderSettings
from qhead.study.pipeline import standalone_pipeline
from qhead.tables.settings import TableSettings

HERE = Path(__file__).parent
SAMPLE = HERE / "sample" / "pairs.csv"
INPUTS = "inputs"
# What running a study writes, beside what `create_study` does.
RESULTS = ("data", "metrics", "report", "dvc.lock")
GITIGNORE = "/data/\n/report/\n/dvc_plots/\n__pycache__/\n"
DVCIGNORE = "__pycache__\n.partial-*\n"


def create_study(folder: Path, table: TableSettings, encoder: str | None = None) -> None:
    """A git and DVC repository around a copy of `table.file`. Nothing is ever overwritten."""
    if encoder and encoder.startswith((".", "/", "~")) and not Path(encoder).is_dir():
        raise QheadError(f"--encoder: there is no folder {encoder}. Name a model or its folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        draft = Path(scratch)
        _write_study(draft, table, encoder)
        names = sorted(path.name for path in draft.iterdir())
        if taken := [name for name in (*names, *RESULTS) if (folder / name).exists()]:
            raise QheadError(
                f"{folder} already has {', '.join(taken)}, and nothing is ever overwritten. "
                "Name a new folder."
            )
        for name in names:
            (draft / name).rename(folder / name)


def upgrade_study(folder: Path) -> list[str]:
    """Record the installed code, and name the parts that changed."""
    if not (folder / fingerprints.FOLDER).is_dir():
        raise QheadError(
            f"{folder.resolve()} is not a study made by `qhead init`. Run this in one."
        )
    changed = fingerprints.outdated(folder)
    if "pipeline" in changed:
        _keep_aside(folder, "dvc.yaml", "stages")
        _write_pipeline(folder)
    _write_fingerprints(folder)
    return changed


def _write_study(folder: Path, table: TableSettings, encoder: str | None) -> None:
    source = Path(table.file)
    (folder / INPUTS).mkdir()
    shutil.copyfile(source, folder / INPUTS / source.name)
    if encoder and Path(encoder).is_dir():
        copy = f"{INPUTS}/encoder"
        shutil.copytree(encoder, folder / copy, ignore=shutil.ignore_patterns(".*"))
        encoder = copy
    write_text(folder / "params.yaml", _params(table, encoder))
    write_text(folder / ".gitignore", GITIGNORE)
    write_text(folder / ".dvcignore", DVCIGNORE)
    shutil.copyfile(fingerprints.PIPELINE / "my_circuits.py", folder / "my_circuits.py")
    _write_pipeline(folder)
    _write_fingerprints(folder)
    _start_repository(folder)


def _params(table: TableSettings, encoder: str | None) -> str:
    source = Path(table.file)
    is_sample = source == SAMPLE
    words = re.findall("[a-z0-9]+", source.stem.lower())
    name = "_".join(words) if words and words[0][0].isalpha() else "rows"
    block = table.model_dump(mode="json", exclude_defaults=True)
    templates = Environment(keep_trailing_newline=True)
    templates.filters["block"] = _yaml_block
    return templates.from_string((HERE / "params.yaml.j2").read_text(encoding="utf-8")).render(
        study={"title": source.name, "paper": None} | ({"sample": True} if is_sample else {}),
        seeds=list(range(3 if is_sample else 5)),
        data={"sample" if is_sample else name: block | {"file": f"{INPUTS}/{source.name}"}},
        encoder={"name": encoder or EncoderSettings().name},
        rules=["majority", "logistic", *(["cosine"] if table.kind == "pair" else [])],
    )


def _yaml_block(value: Any) -> str:
    return yaml.safe_dump(value, allow_unicode=True, sort_keys=False).rstrip()


def _write_pipeline(folder: Path) -> None:
    pipeline = standalone_pipeline(INPUTS)
    write_text(folder / "dvc.yaml", pipeline)
    (folder / "stages").mkdir()
    for script in set(re.findall(r"stages/\w+\.py", pipeline)):
        shutil.copyfile(fingerprints.PIPELINE / script, folder / script)


def _write_fingerprints(folder: Path) -> None:
    for name, digest in fingerprints.installed().items():
        write_text(folder / fingerprints.FOLDER / name, f"{digest}\n")


def _keep_aside(folder: Path, *names: str) -> None:
    """The user may have edited these, so they are moved rather than deleted."""
    shelf = folder / "before-upgrade"
    shelf /= str(len(list(shelf.glob("*"))) + 1)
    shelf.mkdir(parents=True)
    for name in names:
        # Under its own name, DVC would take the old file for a second pipeline.
        (folder / name).rename(shelf / f"{name}.old")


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
