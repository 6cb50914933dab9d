"""The wait for study 1, timed in a scratch copy of the checkout. Takes about half an hour.

`python benchmarks/study.py [FOLDER]` keeps the copy in FOLDER.
"""

import os
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import RESULTS, ROOT, best_seconds, commit, hardware
from whole_runs import command_seconds, edit_params, measured_run

from qhead.base.files import write_json

PAPERS_RIVALS = (
    *("quantum_v1", "quantum_amplitude", "quantum_hea"),
    *("mlp", "deep_mlp", "ensemble", "lstm", "gru", "attention", "cnn"),
)


def copy_checkout(folder: Path) -> None:
    """The last commit, with no results, compiled kernels or stored embeddings."""
    subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
    (folder / "dvc.lock").unlink(missing_ok=True)
    os.environ["QHEAD_CACHE"] = str(folder.with_name("cache"))
    with edit_params(folder) as params:
        params["rivals"] = {name: params["rivals"][name] for name in PAPERS_RIVALS}
        params["rules"] = []


def by_kind(seconds: dict[str, float]) -> dict[str, float]:
    """The seeds of a model together."""
    total: Counter[str] = Counter()
    for stage, taken in seconds.items():
        total[stage.rstrip("0123456789").rstrip("-@")] += taken
    return dict(total.most_common())


def one_more_seed(folder: Path) -> dict[str, float]:
    """The same stale stages under each command."""
    with edit_params(folder) as params:
        params["seeds"] = [max(params["seeds"]) + 1]
        params["model"]["layers"] = 6
    twin = shutil.copytree(folder, folder.with_name("twin"), ignore=shutil.ignore_patterns("btime"))
    return {
        "qhead_run": command_seconds("qhead run", folder),
        "dvc_repro": command_seconds("dvc repro", twin),
    }


def main(scratch: Path) -> None:
    folder = scratch / "study"
    copy_checkout(folder)
    record: dict = {"commit": commit(), "hardware": hardware()}

    def note(**figures: object) -> None:
        record.update(figures)
        write_json(RESULTS / "study.json", record)

    with chdir(folder):
        run = measured_run()
        note(from_nothing=run.seconds, peak_gib=run.peak_gib, stages=by_kind(run.stages))
        note(stage_count=len(run.stages), up_to_date=command_seconds("dvc repro", folder))
        with edit_params(folder) as params:
            params["model"]["layers"] = 2
        note(two_layers=measured_run().seconds)
    note(one_seed=one_more_seed(folder))
    note(help=best_seconds(lambda: command_seconds("qhead --help", folder, quiet=True), budget=2))


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else temporary).resolve())
