"""model.json as earlier releases saved it. The weights' names have not changed."""

from typing import Any

CONTROLS = ("no_circuit", "separable", "frozen")
RULES = ("majority", "logistic", "cosine")


def from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    try:
        design = dict(stored["design"])
        kind, qubits = design["kind"], design.pop("qubits")
        hidden, dressed, rate = (design.pop(key) for key in ("hidden", "dressed", "learning_rate"))
        del design["datasets"]
    except (KeyError, TypeError) as missing:
        raise ValueError(f"{missing} is missing") from None
    if kind == "hybrid" or kind in CONTROLS:
        design["role"] = "circuit" if kind == "hybrid" else "control"
        design["of_kind"] = None if kind == "hybrid" else "hybrid"
        design["options"] = {"dressed": True} if dressed else {"hidden": hidden}
        design["circuit_widths"] = qubits, qubits
    elif kind in RULES:
        design["role"] = "rule"
    elif kind in ("mlp", "ensemble"):
        design["options"] = {"hidden": hidden}
    # Format 1 kept no more of the `train` block than a model's own rate. Only training reads it.
    design["train"] = {"learning_rate": rate} if rate else {}
    return stored | {"format": 2, "design": design}
