"""The wait for `compare`, with its defaults, on a small table and on a large one."""

import time

from sklearn.datasets import load_breast_cancer, make_classification
from timing import RESULTS, commit, hardware

import qhead
from qhead.base.files import write_json

QUBITS = 4


def main() -> None:
    tables = {
        "Wisconsin breast cancer, in five folds": load_breast_cancer(return_X_y=True),
        "Generated, with one split": make_classification(
            20_000, 12, n_informative=6, random_state=0
        ),
    }
    found = []
    for name, (rows, labels) in tables.items():
        start = time.perf_counter()
        qhead.compare(rows, labels, qubits=QUBITS)
        shape = {"rows": len(rows), "columns": rows.shape[1], "qubits": QUBITS}
        found.append({"name": name, **shape, "seconds": round(time.perf_counter() - start, 1)})
    write_json(
        RESULTS / "scale.json", {"commit": commit(), "hardware": hardware(), "tables": found}
    )


if __name__ == "__main__":
    main()
