from dataclasses import replace
from pathlib import Path

import pytest

from qhead.base.files import write_csv, write_json
from qhead.tables.fingerprint import splits_fingerprint
from reports import CONTROLS, Report
from simulated_study import SPLITS, pairs

SKILLS = {"quantum_plus": 3, "no_circuit_plus": 3, "mlp": 0.5}


@pytest.fixture(scope="session")
def paraphrase(tmp_path_factory):
    """Shaped as study 1, so that every section applies."""
    qqp = pairs({**SPLITS, "qqp_large": 900, "paws": 100, "paws_test": 300})
    rivals = CONTROLS | {
        "quantum_v1": {"kind": "hybrid", "circuit": {"layers": 2}},
        "quantum_plus": {"kind": "hybrid", "features": "plus"},
        "no_circuit_plus": {"kind": "no_circuit", "of": "quantum_plus"},
        "mlp": {"kind": "mlp"},
    }

    def prepare():
        write_csv(Path("data/measures/hardware.csv"), noise_rows())
        circuit = {"circuit": "quantum", "ansatz": "strongly_entangling", "layers": 6, "qubits": 10}
        device = {"basis": "rz sx x cz", "seed": 0, "optimization_level": 2, "device_qubits": 57}
        cost = {"encoding": "angle", "depth": 211, "two_qubit_gates": 196}
        write_csv(Path("data/measures/transpiled.csv"), [circuit | device | cost])
        scores = dict.fromkeys(("accuracy", "f1", "validation_accuracy", "validation_f1"), 0.8125)
        sizes = dict.fromkeys(("parameters", "total_parameters", "bytes_on_disk"), 67_000_000)
        run = {"dataset": "qqp", "model": "distilbert_4bit", "seed": 0}
        write_csv(
            Path("references.csv"), [run | scores | sizes | {"splits": splits_fingerprint(qqp)}]
        )
        times = [
            {"model": model, "ms_alone": ms, "ms_batched": ms / 2}
            for model, ms in (("quantum", 7), ("distilbert_4bit", 90))
        ]
        write_json(Path("benchmarks/results/prediction.json"), {"pairs": 32, "models": times})

    return Report(
        tmp_path_factory.mktemp("paraphrase"),
        {"mrpc": pairs(), "qqp": qqp},
        prepare,
        skill=lambda model, _: SKILLS.get(model, 1.5),
        study={"paper": "paraphrase"},
        features={"plus": {}},
        rivals=rivals,
    )


@pytest.fixture(scope="session")
def markup(tmp_path_factory):
    """A study whose title and class names look like markup, formulas, numbers or nothing."""
    classes = ("</script>", "<b>bold</b>", "=cmd", "007", "NA", 'a &amp; "b"', "%{z}", "2020-01-01")
    rows = replace(
        pairs(classes=classes), dropped={"<i>blank</i>": 3}, dropped_lines={"<i>blank</i>": [4, 9]}
    )
    title = "</title><u>{{ 1 + 1 }}</u>"
    report = Report(tmp_path_factory.mktemp("markup"), {"own": rows}, study={"title": title})
    return report, title, classes


def noise_rows():
    conditions = [
        {"sweep": "exact", "shots": None, "scale": 0},
        *({"sweep": "shots", "shots": shots, "scale": 0} for shots in (32, 1024)),
        {"sweep": "error", "shots": None, "scale": 2},
    ]
    for dataset in ("qqp", "paws"):
        for seed in (0, 1):
            for step, condition in enumerate(conditions):
                run = {"dataset": dataset, "model": "quantum", "ansatz": "some", "seed": seed}
                rates = ("one_qubit_error", "two_qubit_error", "readout_error")
                yield (
                    run
                    | condition
                    | dict.fromkeys(rates, condition["scale"] / 100)
                    | {
                        "rows": 100,
                        "accuracy": 0.7 - step / 10 + seed / 10,
                        "recall": 0.9,
                        "specificity": 0.1,
                        "enough_shots": 1024 if dataset == "qqp" else None,
                    }
                )
