"""Does the quantum circuit help? Controlled studies of circuits on tables and text embeddings."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qhead.circuits.layer import CircuitLayer
    from qhead.inference.estimator import HybridClassifier
    from qhead.inference.predictor import load
    from qhead.models.model import Model
    from qhead.study.comparison import compare

__all__ = ["CircuitLayer", "HybridClassifier", "Model", "compare", "load"]

# Imported on first use, so that `qhead --help` and the light stages never wait for torch.
_HOMES = {
    "CircuitLayer": "qhead.circuits.layer",
    "HybridClassifier": "qhead.inference.estimator",
    "Model": "qhead.models.model",
    "compare": "qhead.study.comparison",
    "load": "qhead.inference.predictor",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'qhead' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
