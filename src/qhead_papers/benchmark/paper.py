"""The benchmark's protocol and scores, as its repository has them. None of this is ours."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

from qhead.stats.claims.evidence import Figure, PaperProtocol
from qhead_papers.benchmark.corpora import TABLES

CLASSICAL = ("svm", "mlp")
SEPARABLE = "separable_variational"
ENTANGLING = ("reuploading", "dressed", "iqp_variational")  # the other trained circuits
QUANTUM = (*ENTANGLING, SEPARABLE, "iqp_kernel", "projected_kernel")
DEPTHS, REPEATS, PENALTIES = [1, 5, 10, 15], [1, 5, 10], [0.1, 1, 10, 100]
READINGS = [f"circuits:reupload_read_{read}" for read in ("first", "half", "all")]
# What each model's block searches, and its circuit, as our params.yaml spells them.
GRIDS: dict[str, dict[str, Any]] = {
    "reuploading": {"ansatz": READINGS, "layers": DEPTHS},
    "dressed": {"ansatz": "circuits:dressed", "layers": DEPTHS},
    "iqp_variational": {
        "ansatz": "circuits:entangling_layers",
        "layers": DEPTHS,
        "repeats": REPEATS,
    },
    SEPARABLE: {"ansatz": "circuits:separable", "layers": [1, 3, 5, 10]},
    "iqp_kernel": {"encoding": "iqp", "repeats": REPEATS, "C": PENALTIES},
    "projected_kernel": {
        "ansatz": "circuits:heisenberg",
        "layers": [1, 3, 5],
        "bandwidth": [0.01, 0.1, 1],
        "gamma": ["0.1*scale", "scale", "10*scale"],
        "C": PENALTIES,
    },
    "svm": {"gamma": [0.001, 0.01, 0.1, 1], "C": PENALTIES},
    "mlp": {
        "learning_rate_init": [0.001, 0.01, 0.1],
        "hidden_layer_sizes": [[100], [10, 10, 10, 10], [50, 10, 5]],
        "alpha": [0.01, 0.001, 0.0001],
    },
}
SEARCH_FOLDS = 5
PROTOCOL = PaperProtocol(
    {
        "data": {name: {"corpus": name, "search_folds": SEARCH_FOLDS} for name in TABLES},
        "train": {
            "learning_rate": [0.001, 0.01, 0.1],
            "batch_size": 32,
            "updates_per_epoch": 200,
            "epochs": 50,
            "stop_on": "training",
        },
    },
    free=("patience", "min_improvement"),  # our stand-in for its stopping rule
)
SEARCH_HOURS = 146  # the sum of its searches' recorded fit times, on unknown hardware

# The mean and the deviation of five test accuracies, in the order of TABLES.
ACCURACY = {
    "reuploading": (1.0, 0.89, 0.6633, 0.8267, 0.7067, 1.0, 0.85),
    "dressed": (1.0, 1.0, 0.71, 0.9, 0.5633, 1.0, 0.9433),
    "iqp_variational": (0.6667, 0.8933, 0.65, 0.69, 0.7633, 0.9233, 0.7767),
    "separable_variational": (0.96, 0.9367, 0.68, 0.8333, 0.7833, 0.9867, 0.7617),
    "iqp_kernel": (1.0, 0.8167, 0.7, 0.85, 0.8, 1.0, 0.95),
    "projected_kernel": (0.9933, 0.9633, 0.7033, 0.8933, 0.9067, 1.0, 0.9667),
    "svm": (1.0, 0.9833, 0.7, 0.9, 0.9, 1.0, 0.9667),
    "mlp": (1.0, 1.0, 0.6967, 0.8467, 0.8667, 1.0, 0.9533),
}
DEVIATION = {
    "reuploading": (0.0, 0.0535, 0.0075, 0.019, 0.0732, 0.0, 0.0167),
    "dressed": (0.0, 0.0, 0.019, 0.0354, 0.0477, 0.0, 0.0149),
    "iqp_variational": (0.0204, 0.0253, 0.0312, 0.0585, 0.0183, 0.0401, 0.0149),
    "separable_variational": (0.019, 0.0861, 0.0075, 0.0264, 0.0312, 0.0075, 0.0283),
    "iqp_kernel": (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0),
    "projected_kernel": (0.0149, 0.0247, 0.0075, 0.019, 0.0224, 0.0, 0.0118),
    "svm": (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0),
    "mlp": (0.0, 0.0, 0.0139, 0.0321, 0.0167, 0.0, 0.0139),
}


def figures() -> Iterator[Figure]:
    for model, means in ACCURACY.items():
        for table, mean, sd in zip(TABLES, means, DEVIATION[model], strict=True):
            yield Figure(table, model, "accuracy", mean, sd, "the benchmark's repository")


def mean_accuracy(*models: str) -> float:
    return fmean(score for model in models for score in ACCURACY[model])
