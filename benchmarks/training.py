"""A whole training step of study 1's heads on one core: forward, loss, gradients and Adam."""

from functools import partial

import torch
from timing import RESULTS, ROOT, best_seconds, commit, hardware
from torch.nn.functional import cross_entropy

from qhead.base.files import write_json
from qhead.base.settings import read_settings
from qhead.models.head import Head
from qhead.models.heads import build_head, repeatable
from qhead.study.designs import resolve
from qhead.study.params import Params
from qhead.training.adam import FlatAdam

FEATURES = 40
BATCHES = (8, 32)
STEPS_TIMED_TOGETHER = 50


def steps(head: Head, optimiser: FlatAdam, batch: int) -> None:
    features, labels = torch.randn(batch, FEATURES), torch.arange(batch) % 2
    for _ in range(STEPS_TIMED_TOGETHER):
        optimiser.descend(cross_entropy(head(features), labels))


def main() -> None:
    rows = []
    for design in resolve(read_settings(ROOT / "params.yaml", Params)):
        if design.role == "rule" or design.features != "pca":
            continue
        for batch in BATCHES:
            head = build_head(design, FEATURES, classes=2, seed=0)
            work = partial(steps, head, FlatAdam(head.trained_parameters, 0.001), batch)
            with repeatable(0):
                work()
                seconds = best_seconds(work) / STEPS_TIMED_TOGETHER
            rows.append({"model": design.name, "batch": batch, "seconds": seconds})
            print(f"{design.name:18} batch {batch:2}  {1000 * seconds:.3f} ms")
    write_json(
        RESULTS / "training.json", {"commit": commit(), "hardware": hardware(), "steps": rows}
    )


if __name__ == "__main__":
    main()
