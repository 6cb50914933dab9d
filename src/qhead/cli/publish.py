"""`qhead publish`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from qhead.base import fingerprints
from qhead.base.errors import QheadError


def publish(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="The folder to write.")
    ] = Path("published"),
) -> None:
    """Write the report, tables, figures and models for a paper."""
    from qhead.report.files import read_study, run_folder
    from qhead.report.models import copy_model
    from qhead.report.publish import publish as publish_study
    from qhead.report.publish import require_ours

    here = Path()
    require_ours(output)
    _require_current(here)

    def save(dataset: str, model: str, seed: int, target: Path) -> None:
        copy_model(run_folder(here, dataset, model, seed), target)

    models = publish_study(read_study(here), output, save, _origin())
    typer.echo(f"{models}\nPublished: {output.resolve()}".lstrip())


def _require_current(study: Path) -> None:
    if not all((study / name).is_file() for name in ("dvc.yaml", "params.yaml")):
        raise QheadError(f"{study.resolve()} is not a study. Run this in a study's folder.")
    if (study / fingerprints.FOLDER).is_dir():
        fingerprints.require_current(study)
    command = [sys.executable, "-m", "dvc", "status", "--json", "--with-deps", "report"]
    status = subprocess.run(command, capture_output=True, text=True)
    if status.returncode:
        raise QheadError(f"DVC cannot tell whether the results are current:\n{status.stderr}")
    if stale := list(json.loads(status.stdout)):
        names = ", ".join(stale[:3]) + ", ..." * (len(stale) > 3)
        raise QheadError(f"The results are missing or out of date ({names}). Run `qhead run`.")


def _origin() -> str:
    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.strip()

    if not shutil.which("git") or not (commit := git("rev-parse", "--verify", "--quiet", "HEAD")):
        return ""
    changed = git("status", "--porcelain", "--untracked-files=no")
    return f"The study is at commit {commit[:12]}{', with uncommitted changes' * bool(changed)}."
