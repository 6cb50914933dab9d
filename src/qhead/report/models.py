"""The saved models that are worth passing on: which run of each, and which of its files."""

import shutil
from pathlib import Path

from qhead.report.study import Study
from qhead.report.words import METRICS

# All that prediction needs. A run's other files hold its test rows' labels.
MODEL_FILES = ("model.json", "weights.safetensors", "features.json", "features.safetensors")


def chosen_seed(study: Study, dataset: str, model: str) -> tuple[int, str]:
    """And why that one. No test score plays a part."""
    runs, metric = study["runs"].where(dataset=dataset, model=model), study.metric(dataset)
    metric = metric if f"validation_{metric}" in runs[0] else "auroc"
    best = max(runs, key=lambda run: run[f"validation_{metric}"] or 0)
    if len(runs) == 1:
        return best["seed"], "its one run"
    if best[f"validation_{metric}"] is None:
        return best["seed"], f"seed {best['seed']}, the first of {len(runs)}"
    why = f"the best of {len(runs)} by validation {METRICS[metric]}"
    return best["seed"], f"seed {best['seed']}, {why}"


def copy_model(run: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for name in MODEL_FILES:
        shutil.copyfile(run / name, target / name)
