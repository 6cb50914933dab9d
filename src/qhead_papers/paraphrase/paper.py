"""The paper's models and figures. None is a result of ours."""

from collections.abc import Iterator

from qhead.circuits.settings import CircuitSettings
from qhead.models.design import Design
from qhead.models.networks.quantum import Hybrid
from qhead.stats.claims.evidence import Figure, PaperProtocol

PROTOCOL = PaperProtocol(
    {
        "data": {
            "mrpc": {"corpus": "mrpc"},
            "qqp": {"corpus": "qqp", "train": 8000, "validation": 1000, "test": 1000},
        },
        "encoder": {"name": "sentence-transformers/all-MiniLM-L6-v2", "max_tokens": 256},
        "features": {"pca": {"components": 40}},
        "train": {
            "learning_rate": 0.001,
            "epochs": 50,
            "patience": 10,
            "batch_size": {"mrpc": 8, "qqp": 32},
        },
    },
    free=("large", "paws", "split_seed", "revision"),
)
CIRCUITS = {
    name: CircuitSettings(qubits=10, layers=layers, ansatz=ansatz, encoding=encoding)
    for name, layers, ansatz, encoding in [
        ("quantum", 6, "strongly_entangling", "angle"),
        ("quantum_v1", 2, "strongly_entangling", "angle"),
        ("quantum_amplitude", 2, "strongly_entangling", "amplitude"),
        ("quantum_hea", 2, "hardware_efficient", "angle"),
    ]
}
BASELINES = ("mlp", "deep_mlp", "ensemble", "lstm", "gru", "attention", "cnn")

PAWS_POSITIVE_SHARE = 0.451  # the one count of its 1,000 rows that its scores allow
Q_CORRELATION = 0.85
BERT_SHARE = 0.92
PARAMETER_RATIO = 31_191
HEAVY_HEX_DEPTH = 42

# As printed: per cent, with a deviation where the paper ran ten seeds.
Printed = float | tuple[float, float]
SCORES: list[tuple[str, str, tuple[str, ...], dict[str, tuple[Printed, ...]]]] = [
    (
        "Table 1",
        "mrpc",
        ("accuracy", "f1"),
        {
            "quantum": (67.94, 76.46),
            "quantum_v1": (75.98, 83.28),
            "mlp": (67.65, 77.00),
            "bert_base": (82.61, 86.50),
        },
    ),
    ("Table 1 (F1 approximate)", "mrpc", ("accuracy", "f1"), {"distilbert_4bit": (68.40, 72)}),
    (
        "Table 2",
        "qqp",
        ("accuracy", "f1"),
        {
            "quantum": ((75.53, 0.75), (69.88, 0.66)),
            "quantum_v1": (69.20, 13.48),
            "quantum_amplitude": (74.50, 68.86),
            "quantum_hea": (75.70, 69.59),
            "deep_mlp": ((74.54, 0.89), (66.84, 1.73)),
            "ensemble": ((75.02, 2.09), (66.48, 2.54)),
            "lstm": (71.20, 70.90),
            "gru": (70.80, 70.50),
            "attention": (72.10, 71.80),
        },
    ),
    ("Table 2 (Table 1 has 73.30 and 64.73)", "qqp", ("accuracy", "f1"), {"mlp": (69.50, 69.20)}),
    ("Table 2 (F1 approximate)", "qqp", ("accuracy", "f1"), {"distilbert_4bit": (68.40, 72)}),
    (
        "Table 5",
        "paws",
        ("accuracy", "precision", "recall", "f1"),
        {
            "quantum": (45.40, 45.16, 98.23, 61.87),
            "mlp": (49.60, 46.64, 81.60, 59.35),
            "lstm": (46.80, 44.90, 79.40, 57.30),
            "attention": (48.20, 46.10, 82.30, 59.41),
        },
    ),
    (
        "Table 5",
        "paws",
        ("recall",),
        {"quantum_amplitude": (98.00,), "quantum_hea": (98.00,), "gru": (77.10,)},
    ),
]
ENTANGLEMENT = {
    "quantum": (0.689, 0.023, "Table 4"),
    "quantum_v1": (0.441, 0.031, "Table 4"),
    "quantum_amplitude": (0.523, 0.028, "Table 4"),
    "quantum_hea": (0.612, 0.025, "Table 4 (three layers)"),
}
PARAMETERS = {
    "quantum": 2148,
    "quantum_v1": 2028,
    "quantum_amplitude": 2028,
    "quantum_hea": 2008,
    "mlp": 2106,
    "deep_mlp": 1719,
    "ensemble": 1998,
    "bert_base": 109_483_778,
    "distilbert_4bit": 66_000_000,
}


def figures() -> Iterator[Figure]:
    for source, dataset, metrics, models in SCORES:
        for model, printed in models.items():
            scores = {}
            for metric, cell in zip(metrics, printed, strict=True):
                value, sd = (cell[0], cell[1] / 100) if isinstance(cell, tuple) else (cell, None)
                scores[metric] = value / 100
                yield Figure(dataset, model, metric, scores[metric], sd, source)
            if dataset == "paws" and "accuracy" in scores:
                rejected = scores["accuracy"] - scores["recall"] * PAWS_POSITIVE_SHARE
                specificity = round(rejected / (1 - PAWS_POSITIVE_SHARE), 3)
                yield Figure(
                    dataset, model, "specificity", specificity, None, f"implied by {source}"
                )
            if dataset != "paws" and model in PARAMETERS:
                yield Figure(
                    dataset, model, "parameters", PARAMETERS[model], None, "Tables 1 and 2"
                )
    for model, (q, sd, source) in ENTANGLEMENT.items():
        yield Figure("qqp", model, "q_uniform_after", q, sd, source)


FIGURES = {figure[:3]: figure for figure in figures()}


def lead(model: str, against: str, dataset: str, metric: str) -> float | None:
    """`model` minus `against`, if the paper gives both."""
    first, second = (FIGURES.get((dataset, name, metric)) for name in (model, against))
    return first.value - second.value if first and second else None


def departure(design: Design) -> str:
    """How a model differs from the paper's of that name, or "". How it is simulated may differ."""
    name, expected = design.name, CIRCUITS.get(design.name)
    if design.features != "pca":
        return f"{name} has other features than the paper's"
    if expected is None:
        return ""
    if design.kind != "hybrid" or Hybrid.Options(**design.options) != Hybrid.Options(hidden=(32,)):
        return f"{name} has other layers than the paper's"
    for key in ("qubits", "layers", "ansatz", "encoding", "repeats", "observables", "shots"):
        ours, theirs = getattr(design.settings, key), getattr(expected, key)
        if ours != theirs:
            return f"{name} has {key} {ours}, where the paper has {theirs or 'none'}"
    return ""
