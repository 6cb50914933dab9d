"""A user's study of 10,000 pairs beside one of 100,000: one seed, three epochs, short texts."""

import os
import random
import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import RESULTS, commit, hardware
from whole_runs import command_seconds, edit_params, measured_run

from qhead.base.files import write_csv, write_json
from qhead.study.scaffold import SAMPLE

SIZES = (10_000, 100_000)


def write_pairs(path: Path, count: int) -> None:
    """Nearly all the texts are distinct. A pair is positive when they share two words of three."""
    generator = random.Random(count)
    words = sorted(set(re.findall(r"\b[a-z]{3,6}\b", SAMPLE.read_text(encoding="utf-8"))))
    rows = []
    for row in range(count):
        first, second = generator.sample(words, 3), generator.sample(words, 3)
        if row % 2:
            second[:2] = first[:2]
        rows.append({"first": " ".join(first), "second": " ".join(second), "label": row % 2})
    write_csv(path, rows)


def measure(scratch: Path, count: int) -> dict:
    write_pairs(scratch / "pairs.csv", count)
    os.environ["QHEAD_CACHE"] = str(scratch / "cache")
    command_seconds("qhead init study --data pairs.csv --text first --text second", scratch)
    with edit_params(scratch / "study") as params:
        params["seeds"] = [0]
        params["train"]["epochs"] = 3
    with chdir(scratch / "study"):
        return {"pairs": count, **measured_run()._asdict()}


def main() -> None:
    sizes = []
    for count in SIZES:
        with TemporaryDirectory() as scratch:
            sizes.append(measure(Path(scratch), count))
    write_json(RESULTS / "scale.json", {"commit": commit(), "hardware": hardware(), "sizes": sizes})


if __name__ == "__main__":
    main()
