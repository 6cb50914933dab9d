from dataclasses import replace

import pytest

from reports import SMALL, Report, numbers, params_of, simulate
from simulated_study import SPLITS, pairs

SKILLS = {"quantum_plus": 3, "no_circuit_plus": 3.1, "cosine": 2.2, "mlp": 0.5}
SHOTS = (32, 128, 512, 1024, 4096, 8192, 65536)
CLASSES = (
    *("</script>", "<b>bold</b>", "=cmd|x", "007", "NA", 'a &amp; "b", c', "[1] $x_1^2$ 5% #{~}"),
    *(r"*\input{x}--", "Żółć 猫", "averylongnameforaclasswithnospaceinit"),
)
TITLE = "</title><u>{{ 1 + 1 }}</u> $5 & 100%_"


@pytest.fixture(scope="session")
def small():
    """A table as a user brings it, where the SVM is best."""
    return simulate({"rows": numbers()}, skill=lambda model, _: 2.5 if model == "svm" else 1.5)


@pytest.fixture(scope="session")
def markup():
    """Its title and classes look like markup, formulas, numbers or nothing. Its names are long."""
    rows = replace(
        numbers(600, CLASSES), dropped={"<i>blank</i>": 3}, dropped_lines={"<i>blank</i>": [4, 9]}
    )
    long = {"a_multilayer_perceptron_with_a_very_long_name": {"kind": "mlp"}}
    params = SMALL | {"study": {"title": TITLE}, "rivals": SMALL["rivals"] | long}
    return simulate({"own": rows}, params, hardware=list(noise_rows(["own"])))


@pytest.fixture(scope="session")
def paraphrase():
    """Study 1's own models, so that every section applies and is as crowded as it gets."""
    qqp = pairs({**SPLITS, "qqp_large": 900, "paws": 100, "paws_test": 300})
    circuit = {"circuit": "quantum", "ansatz": "strongly_entangling", "layers": 6, "qubits": 10}
    device = {"basis": "rz sx x cz", "seed": 0, "optimization_level": 2, "device_qubits": 57}
    sizes = dict.fromkeys(("parameters", "total_parameters", "bytes_on_disk"), 67_000_000)
    reference = {"dataset": "qqp", "model": "distilbert_4bit", "accuracy": 0.8125, "f1": 0.75}
    return simulate(
        {"mrpc": pairs(), "qqp": replace(qqp, headline="qqp_large")},
        params_of("."),
        lambda model, _: SKILLS.get(model, 1.5),
        hardware=list(noise_rows(["qqp", "paws"])),
        transpiled=[circuit | device | {"depth": 211, "two_qubit_gates": 196}],
        references=[reference | sizes],
        timings=[
            {"model": model, "ms_alone": ms, "ms_batched": ms / 2, "pairs": 32}
            for model, ms in (("quantum", 7), ("distilbert_4bit", 90))
        ],
    )


@pytest.fixture(scope="session")
def paraphrase_report(paraphrase):
    return Report(paraphrase)


@pytest.fixture(scope="session")
def markup_report(markup):
    return Report(markup)


@pytest.fixture(scope="session")
def users_text():
    return TITLE, CLASSES


def noise_rows(datasets):
    conditions = [
        {"sweep": "exact", "shots": None, "scale": 0},
        *({"sweep": "shots", "shots": shots, "scale": 0} for shots in SHOTS),
        {"sweep": "error", "shots": None, "scale": 2},
    ]
    rates = ("one_qubit_error", "two_qubit_error", "readout_error")
    for dataset in datasets:
        for seed in (0, 1):
            for step, condition in enumerate(conditions):
                run = {"dataset": dataset, "model": "quantum", "seed": seed, "rows": 100}
                run |= {"split": "validation" if dataset == "own" else "test", "routed": True}
                scores = {"accuracy": 0.7 - step / 100 + seed / 10, "recall": 0.9}
                scores |= {"specificity": 0.1, "enough_shots": 32 if dataset == "qqp" else None}
                yield run | condition | dict.fromkeys(rates, condition["scale"] / 100) | scores
