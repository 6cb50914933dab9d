"""Run every benchmark, one at a time, then rewrite docs/performance.md. Takes about an hour."""

import subprocess
import sys
from pathlib import Path

import torch
from timing import ROOT

HERE = Path(__file__).parent
# What a benchmark needs, and the command that makes it. Without it, its last results stand.
NEEDS = {
    "prediction": ("data/runs/quantum/0/qqp", "qhead run"),
    "classification": ("studies/classification/data/features", "qhead run in that study"),
}


def main() -> None:
    names = ["simulator", "torch_layer", "gram", "training", "fits", "device", "encoder"]
    names += ["calibration", "verdicts", "scale", "study", *NEEDS]
    for name in [*names, *(["gpu"] if torch.cuda.is_available() else []), "page"]:
        if name in NEEDS and not (ROOT / NEEDS[name][0]).exists():
            print("Skipped {}: it needs {}, from {}.".format(name, *NEEDS[name]))
            continue
        print(f"== {name}", flush=True)
        subprocess.run([sys.executable, HERE / f"{name}.py"], cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
