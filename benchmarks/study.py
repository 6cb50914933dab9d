"""The waits for studies 1 and 3, timed in a scratch copy of the checkout.

`python benchmarks/study.py [FOLDER]` keeps the copy in FOLDER.
"""

import os
import subprocess
import sys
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
    for lock in folder.rglob("dvc.lock"):
        lock.unlink()
    os.environ["QHEAD_CACHE"] = str(folder.with_name("cache"))


def main(scratch: Path) -> None:
    folder = scratch / "study"
    copy_checkout(folder)
    record: dict = {"commit": commit(), "hardware": hardware()}

    def note(**figures: object) -> None:
        record.update(figures)
        write_json(RESULTS / "study.json", record)

    whole = (folder / "params.yaml").read_bytes()
    with edit_params(folder) as params:
        params["rivals"] = {name: params["rivals"][name] for name in PAPERS_RIVALS}
        params["rules"] = []
    with chdir(folder):
        papers = measured_run()
        note(from_nothing=papers.seconds)
        (folder / "params.yaml").write_bytes(whole)
        rest = measured_run()
    stages = papers.stages | rest.stages
    note(stages=dict(sorted(stages.items(), key=lambda stage: -stage[1])))
    note(peak_gib=max(papers.peak_gib, rest.peak_gib))
    note(up_to_date=min(command_seconds("dvc repro", folder, quiet=True) for _ in range(3)))
    note(two_layers=command_seconds("dvc exp run -S model.layers=2", folder))
    note(help=best_seconds(lambda: command_seconds("qhead --help", folder, quiet=True), budget=2))
    with chdir(folder / "studies/benchmark"):
        third = measured_run()
    note(benchmark={"seconds": third.seconds, "stages": third.stages, "peak_gib": third.peak_gib})


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else temporary).resolve())
