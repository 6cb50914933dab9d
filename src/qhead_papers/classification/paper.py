"""The paper's model and figures. None is a result of ours."""

from collections.abc import Iterator

from qhead.models.design import Design
from qhead.stats.claims.evidence import Figure, PaperProtocol

NARROWEST, WIDEST = 2, 10
BASELINES = ("linear", "mlp")

PROTOCOL = PaperProtocol(
    {
        "data": {name: {"corpus": name} for name in ("imdb", "spam", "sst2", "yelp", "twitter")},
        "encoder": {
            "name": "google-bert/bert-base-uncased",
            "max_tokens": 25,
            "pooling": "first_token",
        },
        "features": {"pca": {"components": None}},
        "train": {
            "learning_rate": 0.001,
            "epochs": 10,
            "patience": 10,
            "batch_size": 32,
            "class_weighted": True,
        },
    },
    free=("split_seed", "revision"),
)

# The hybrid's accuracy over its widths, and the spread that the paper prints after it.
ACCURACY = {
    "imdb": (0.67, 0.04),
    "spam": (0.96, 0.03),
    "sst2": (0.82, 0.02),
    "yelp": (0.79, 0.01),
    "twitter": (0.86, 0.02),
}
# On training and on validation rows. Where the excerpt gives one figure, we take it as the second.
F1: dict[str, dict[str, tuple[float | None, float]]] = {
    "imdb": {"hybrid": (0.64, 0.64), "linear": (0.63, 0.63), "mlp": (0.63, 0.63)},
    "spam": {"hybrid": (0.95, 0.95), "linear": (0.95, 0.95), "mlp": (0.95, 0.95)},
    "sst2": {"hybrid": (0.82, 0.82), "linear": (0.82, 0.82), "mlp": (0.70, 0.72)},
    "yelp": {"hybrid": (0.79, 0.79), "linear": (None, 0.78), "mlp": (0.78, 0.75)},
    "twitter": {"hybrid": (0.86, 0.86), "linear": (None, 0.83), "mlp": (0.82, 0.83)},
}
# To train the narrowest and the widest on a T4.
SECONDS = {"imdb": (2760, 3900), "yelp": (3126, 8612), "twitter": (3480, 8910)}
LARGER_CORPORA = ("yelp", "twitter")
# Others' accuracies, as the paper quotes them.
QUOTED = [
    ("spam", "lambeq", 0.93),
    ("sst2", "lambeq", 0.59),
    ("spam", "hybrid QBERT", 0.97),
    ("sst2", "adapted QBERT", 0.89),
]


def figures() -> Iterator[Figure]:
    for dataset, (accuracy, spread) in ACCURACY.items():
        yield Figure(dataset, "hybrid", "accuracy_over_widths", accuracy, spread, "Table 3")
    for dataset, models in F1.items():
        for model, scores in models.items():
            for split, f1 in zip(("train", "validation"), scores, strict=True):
                if f1 is not None:
                    yield Figure(dataset, model, f"{split}_weighted_f1", f1, None, "Table 2")
    for dataset, times in SECONDS.items():
        for qubits, seconds in zip((NARROWEST, WIDEST), times, strict=True):
            yield Figure(dataset, "hybrid", f"seconds_at_{qubits}", seconds, None, "Figure 3")
    for dataset, model, accuracy in QUOTED:
        yield Figure(dataset, model, "quoted_accuracy", accuracy, None, "Table 3, quoting others")


def is_hybrid(design: Design) -> bool:
    """Whether it is the paper's model as we read it, at one of the paper's widths."""
    own = design.settings
    return (
        own is not None
        and (design.kind, design.options.get("dressed")) == ("hybrid", True)
        and (own.layers, own.ansatz, own.encoding) == (4, "dressed", "hadamard_angle")
        and own.shots is None
        and NARROWEST <= own.qubits <= WIDEST
    )
