"""The columns of each table in metrics/. docs/results.md says what they mean."""

from typing import Any

from qhead.stats.scores import METRICS

Row = dict[str, Any]  # of a table, by column

VALIDATION_METRICS = ("accuracy", "f1", "auroc")
CURVE = ("train_loss", "validation_loss", "validation_accuracy")
Q = ("q_uniform_before", "q_uniform_after", "q_rows_before", "q_rows_after")
ENTANGLEMENT = (
    *("dataset", "model", "seed"),
    *Q,
    *("uniform_inputs", "rows", "angles_moved", "angles_moved_max"),
)
SPLIT_METRICS = ("accuracy", "weighted_f1", "macro_f1")
TRAINING_SCORES = ("dataset", "model", "seed", *SPLIT_METRICS)
GRADIENT_VARIANCE = ("ansatz", "encoding", "layers", "qubits", "start", "draws", "mean", "largest")
_CELL = ("dataset", "training_rows", "model", "layers")
_ACCURACY = ("accuracy", "accuracy_low", "accuracy_high")
_TESTS = ("se", "df", "p", "p_holm", "p_equivalence", "p_equivalence_holm")
_LEAD = ("against", "difference", "low", "high", *_TESTS, "verdict", "note")
_CORRECTED = ("corrected_low", "corrected_high", "corrected_level")
_PAIR = ("dataset", "metric", "model", "against")
_PART = ("measure", "dataset", "paper", "ours", "low", "high", "level", "unit", "reason")

COLUMNS: dict[str, tuple[str, ...]] = {
    "verdict": (
        *("dataset", "trained_on", "primary", "metric", "model", "features", "model_mean"),
        *("verdict", "below_margin", "best", "best_features", "best_mean", "opponents"),
        *("difference", "low", "high"),
        *("twin", "twin_mean", "twin_verdict", "twin_difference", "twin_low", "twin_high"),
        *("best_alike", "best_alike_mean", "smallest_winner", "smallest_winner_parameters"),
        *("withheld", "note", "unconverged", "needs", "rows", "rows_needed"),
        *("folds", "margin", "alpha"),
    ),
    "opponents": (
        *_PAIR,
        *("kind", "features", "parameters", "against_mean"),
        *("difference", "low", "high", "corrected_high", "winner", "note"),
    ),
    "test_sets": (
        *("dataset", "trained_on", "split", "rows", "groups"),
        *("classes", "commonest", "primary"),
        *("deciding", "metric", "folds", "training_rows"),
    ),
    "models": (
        *("dataset", "model", "role", "kind", "of", "features", "under_study", "seeds"),
        *("parameters", "encoder_parameters"),
        *("qubits", "layers", "ansatz", "encoding", "angles", "angles_moved"),
        *Q,
        *("unconverged", "chosen"),
    ),
    "runs": (
        *("dataset", "model", "seed", "parameters"),
        *METRICS,
        "one_class",
        *(f"validation_{metric}" for metric in VALIDATION_METRICS),
        *("best_epoch", "epochs", "angles_moved", "converged"),
    ),
    "means": (
        *("dataset", "model", "metric", "seeds", "mean", "sd", "low", "high"),
        *("normal_low", "normal_high", "shapiro_p", "commonest", "always_positive"),
        *("full_low", "full_high"),
    ),
    "comparisons": (
        *_PAIR,
        *("verdict", "primary", "family", "family_size"),
        *("model_mean", "against_mean", "difference", "low", "high"),
        *_TESTS,
        *("margin", "alpha", "note"),
        *("welch_t", "welch_df", "welch_p", "bonferroni_p", "cohens_d", "brown_forsythe_p"),
        *_CORRECTED,
    ),
    "pairwise": (*_PAIR, "cohens_d", "welch_p", "bonferroni_p"),
    "confusion": ("dataset", "model", "actual", "predicted", "rows"),
    "curves": ("dataset", "model", "epoch", "seeds", *CURVE),
    "headline_curve": ("dataset", "model", "epoch", "seeds", *CURVE),
    "correlations": ("dataset", "inputs", "scope", "model", "points", "r", "low", "high", "p"),
    "paper": ("dataset", "model", "metric", "value", "sd", "source"),
    "claims": ("claim", "verdict", "statement", *_PART),
    "claim_parts": ("claim", "verdict", *_PART),
}

# Written only by a study that has rows for them.
FURTHER: dict[str, tuple[str, ...]] = {
    "search": (
        *("dataset", "model", "fold", "settings"),
        *("validation_loss", "validation_accuracy", "chosen"),
    ),
    "overall": (
        *("rank", "model", "metric", "data_sets", "mean", "low", "high"),
        *("best", "difference", "lead_low", "lead_high", "note"),
    ),
    "absent": ("dataset", "model", "reason"),
    "depth": (*_CELL, *_ACCURACY, *_LEAD, *Q, *_CORRECTED),
    "depth_by_size": (*_CELL, "largest_rows", *_LEAD, *_CORRECTED),
    "depth_correlations": (
        *("dataset", "training_rows", "inputs", "cells", "points"),
        *("r", "low", "high", "p"),
    ),
    "splits": ("dataset", "model", "split", "metric", "mean", "sd"),
}
