"""How often `compare`, with its defaults, says "better" on tables whose truth is known.

Takes about a quarter of an hour on two cores. If it is stopped, it goes on from the last draw.
"""

import time

from joblib import Parallel, delayed
from timing import RESULTS, hardware

import qhead
from qhead.base.files import read_json, write_json
from qhead.base.progress import progress
from qhead.study.known import TRUTHS

DRAWS = 20
RESULT = RESULTS / "verdicts.json"
# They have circuits, so they are no opponents, and the verdict is the same without them.
UNUSED = {"separable": None, "frozen": None}


def trial(name: str, draw: int) -> dict:
    table, start = qhead.known_table(name, seed=draw), time.process_time()
    found = qhead.compare(table.X, table.y, baselines=UNUSED, n_jobs=1, **table.model)
    accuracy = found.scores["accuracy"]
    return {
        "table": name,
        "draw": draw,
        "circuit_should_win": table.circuit_should_win,
        "verdict": found.verdict,
        "circuit": round(accuracy["quantum"], 4),
        "best": found.best,
        "best_accuracy": round(accuracy[found.best], 4),
        "interval": [round(end, 4) for end in found.interval],
        "seconds": round(time.process_time() - start, 1),
    }


def main() -> None:
    wanted = [(name, draw) for draw in range(DRAWS) for name in TRUTHS]
    trials = read_json(RESULT)["trials"] if RESULT.is_file() else []
    trials = trials if len(trials) < len(wanted) else []
    pending = wanted[len(trials) :]
    finished = Parallel(-1, return_as="generator")(delayed(trial)(*case) for case in pending)
    for found in progress(finished, "Draws", total=len(pending)):
        trials.append(found)
        write_json(RESULT, {"hardware": hardware(), "trials": trials})


if __name__ == "__main__":
    main()
