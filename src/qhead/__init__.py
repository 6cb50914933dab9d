"""Does the quantum circuit help? Controlled studies of circuits on tables and text embeddings."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qhead.circuits.layer import CircuitLayer
    from qhead.circuits.torch_layer import TorchLayer
    from qhead.inference.estimator import HybridClassifier
    from qhead.inference.kernels import FidelityKernelClassifier, ProjectedKernelClassifier
    from qhead.inference.predictor import load
    from qhead.models.model import Model
    from qhead.study.comparison import compare
    from qhead.study.known import known_table

__all__ = [
    "CircuitLayer",
    "FidelityKernelClassifier",
    "HybridClassifier",
    "Model",
    "ProjectedKernelClassifier",
    "TorchLayer",
    "compare",
    "known_table",
    "load",
]

# Imported on first use, so that `qhead --help` and the light stages never wait for torch.
_HOMES = {
    "CircuitLayer": "circuits.layer",
    "FidelityKernelClassifier": "inference.kernels",
    "HybridClassifier": "inference.estimator",
    "Model": "models.model",
    "ProjectedKernelClassifier": "inference.kernels",
    "TorchLayer": "circuits.torch_layer",
    "compare": "study.comparison",
    "known_table": "study.known",
    "load": "inference.predictor",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'qhead' has no attribute {name!r}")
    return getattr(import_module(f"qhead.{_HOMES[name]}"), name)
