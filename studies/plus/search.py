"""The search that fixed `quantum_plus` and `no_circuit_plus`. Writes search.csv beside itself.

Run it in study 1's folder after `dvc repro pca`. It reads no test split.
"""

from itertools import product
from pathlib import Path

import pandas as pd
from safetensors import safe_open
from sklearn.metrics import f1_score, roc_auc_score

from qhead.base.errors import plain_errors
from qhead.base.files import write_csv
from qhead.base.progress import progress
from qhead.base.settings import read_settings
from qhead.circuits.settings import CircuitSettings
from qhead.models.settings import Design, circuit_fields
from qhead.training.fit import fit
from qhead.training.loop import Rows
from qhead.training.settings import TrainSettings

FEATURES = Path("data/features/plus")
CIRCUIT = CircuitSettings(qubits=10, layers=2)
GRID = {
    "model": ("quantum_plus", "no_circuit_plus"),
    "hidden": (10, 16),
    "learning_rate": (0.001, 0.003),
    "dataset": ("mrpc", "qqp"),
    "seed": (100, 101),  # apart from the study's
}


def read_split(dataset: str, split: str) -> Rows:
    with safe_open(FEATURES / dataset / "rows.safetensors", "pt") as file:
        return Rows(file.get_tensor(f"{split}/x"), file.get_tensor(f"{split}/y"))


def trial(model: str, hidden: int, learning_rate: float, dataset: str, seed: int) -> dict:
    middle = {"kind": "hybrid", **circuit_fields(CIRCUIT)}
    if model == "no_circuit_plus":
        middle = {"kind": "no_circuit", "qubits": CIRCUIT.qubits}
    design = Design(name=model, hidden=(hidden,), learning_rate=learning_rate, **middle)
    settings = read_settings(Path("params.yaml"), TrainSettings, "train")
    validation = read_split(dataset, "validation")
    fitted, curve = fit(design, seed, dataset, read_split(dataset, "train"), validation, settings)

    best = curve[fitted.description.best_epoch - 1]
    predicted = fitted.head.probabilities(validation.features.numpy()).argmax(axis=1)
    scores = {
        "parameters": fitted.description.parameters,
        "validation_loss": best.validation_loss,
        "validation_accuracy": best.validation_accuracy,
        "validation_f1": f1_score(validation.labels, predicted),
    }
    if dataset == "qqp":
        paws = read_split(dataset, "paws")
        positive = fitted.head.probabilities(paws.features.numpy())[:, 1]
        scores["paws_dev_auroc"] = roc_auc_score(paws.labels, positive)
    return scores


def choose(trials: pd.DataFrame) -> pd.DataFrame:
    """By mean validation loss: each head's own learning rate, at the width that suits both."""
    losses = trials.groupby(["hidden", "model", "learning_rate"])["validation_loss"].mean()
    best = losses[losses.groupby(["hidden", "model"]).idxmin()]
    return best[[best.groupby("hidden").mean().idxmin()]].reset_index()


def main() -> None:
    candidates = [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]
    trials = [candidate | trial(**candidate) for candidate in progress(candidates, "Search")]
    write_csv(Path(__file__).with_name("search.csv"), trials)
    print(choose(pd.DataFrame(trials)).to_string(index=False))


if __name__ == "__main__":
    with plain_errors():
        main()
