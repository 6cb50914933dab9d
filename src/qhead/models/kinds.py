"""The kinds of model, by the names that params.yaml gives them."""

from functools import cache
from pathlib import Path
from pkgutil import resolve_name

from qhead.base.errors import QheadError, suggest
from qhead.base.own_code import IN_A_MODULE, load_own
from qhead.models.design import Design
from qhead.models.model import Model

# Under qhead.models. Named rather than imported, so that a stage loads only the libraries it needs.
KINDS = {
    "hybrid": "networks.quantum:Hybrid",
    "circuit": "networks.quantum:BareCircuit",
    "fidelity_kernel": "kernels:FidelityKernel",
    "projected_kernel": "kernels:ProjectedKernel",
    "mlp": "networks.classical:MLP",
    "ensemble": "networks.classical:Ensemble",
    "lstm": "networks.classical:LSTM",
    "gru": "networks.classical:GRU",
    "attention": "networks.classical:Attention",
    "cnn": "networks.classical:CNN",
    "svm": "svm:SVM",
    "forest": "trees:Forest",
    "boosting": "trees:Boosting",
    "fourier": "fourier:Fourier",
    "sklearn": "scikit:Scikit",
    "majority": "linear:Majority",
    "logistic": "linear:Logistic",
    "cosine": "linear:Cosine",
}
# Each is a circuit model with something taken out, and shares that model's class.
CONTROLS = {
    "no_circuit": "The same model with a classical layer in the circuit's place.",
    "separable": "The same model without the circuit's entangling gates.",
    "frozen": "The same model with the circuit's angles left at their first values.",
}


def model_class(design: Design) -> type[Model]:
    return kind_class(design.of_kind or design.kind)


def kind_class(kind: str) -> type[Model]:
    """A user's own kind is `module:Class`, in a file of the current folder."""
    if kind in KINDS:
        return resolve_name(f"qhead.models.{KINDS[kind]}")
    if not IN_A_MODULE.fullmatch(kind):
        remedy = suggest(kind, [*KINDS, *CONTROLS])
        raise QheadError(f"unknown value {kind}. {remedy} Name your own as module:Class.")
    file = Path(*kind.partition(":")[0].split(".")).with_suffix(".py")
    return _own_class(kind, file.read_bytes() if file.is_file() else None)


@cache
def _own_class(kind: str, source: bytes | None) -> type[Model]:
    """One class for each version of its file, so that its tasks are fitted together."""
    found = load_own(kind)
    if not (isinstance(found, type) and issubclass(found, Model)):
        raise QheadError(f"{kind} is no kind of model. Make it a subclass of qhead.Model.")
    return found
