"""The hybrid head as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from qhead.base.errors import QheadError
from qhead.base.settings import explain
from qhead.circuits.settings import CircuitSettings
from qhead.models.heads import repeatable
from qhead.models.settings import Design, circuit_fields
from qhead.training.fit import fit
from qhead.training.loop import Rows
from qhead.training.settings import TrainSettings


class HybridClassifier(ClassifierMixin, BaseEstimator):
    """A quantum circuit between two small networks, trained as in a study.

    The parameters are those of the `model` and `train` blocks of params.yaml. `hidden` gives the
    widths ahead of the circuit. `validation_fraction` of each class is held out for early stopping.

    Fitting sets `classes_`, `head_` (the torch module) and `curve_` (the losses by epoch).
    """

    def __init__(
        self,
        qubits: int = 10,
        layers: int = 6,
        *,
        ansatz: str = "strongly_entangling",
        encoding: str = "angle",
        backend: str = "fast",
        gradient: str | None = None,
        shots: int | None = None,
        weight_shape: tuple[int | str, ...] | None = None,
        hidden: tuple[int, ...] = (32,),
        learning_rate: float = 0.001,
        epochs: int = 50,
        patience: int = 10,
        batch_size: int = 32,
        class_weighted: bool = False,
        updates_per_epoch: int | None = None,
        validation_fraction: float = 0.15,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.qubits = qubits
        self.layers = layers
        self.ansatz = ansatz
        self.encoding = encoding
        self.backend = backend
        self.gradient = gradient
        self.shots = shots
        self.weight_shape = weight_shape
        self.hidden = hidden
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.patience = patience
        self.batch_size = batch_size
        self.class_weighted = class_weighted
        self.updates_per_epoch = updates_per_epoch
        self.validation_fraction = validation_fraction
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        design, settings = self._validated()
        features, targets = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if len(self.classes_) < 2:
            raise QheadError("y holds one class. A classifier needs at least two.")

        random = check_random_state(self.random_state)
        held_out = _hold_out(labels, self.validation_fraction, random)
        rows, validation = (
            Rows(torch.tensor(features[mask]), torch.tensor(labels[mask]))
            for mask in (~held_out, held_out)
        )
        self.seed_ = int(random.randint(2**31 - 1))
        model, self.curve_ = fit(design, self.seed_, "X", rows, validation, settings)
        # In float32 a row's last digits depend on its batch, which scikit-learn does not allow.
        self.head_ = model.head.double()
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.floating]:
        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        with repeatable(self.seed_):
            return self.head_.probabilities(features)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _validated(self) -> tuple[Design, TrainSettings]:
        if not 0 < self.validation_fraction < 1:
            raise QheadError("HybridClassifier: validation_fraction must lie between 0 and 1.")
        given = self.get_params()

        def block(fields: Any) -> dict[str, Any]:
            return {key: given[key] for key in fields if given[key] is not None}

        try:
            circuit = circuit_fields(CircuitSettings(**block(CircuitSettings.model_fields)))
            design = Design(name="quantum", kind="hybrid", hidden=self.hidden, **circuit)
            return design, TrainSettings(**block(TrainSettings.model_fields))
        except ValidationError as error:
            raise QheadError(explain(error, "HybridClassifier")) from None


def _hold_out(
    labels: NDArray[np.intp], fraction: float, random: np.random.RandomState
) -> NDArray[np.bool_]:
    """A stratified mask that, unlike scikit-learn's splitters, accepts a class of one row."""
    held_out = np.zeros(len(labels), dtype=bool)
    for label in np.unique(labels):
        members = random.permutation(np.flatnonzero(labels == label))
        held_out[members[: min(int(np.ceil(fraction * len(members))), len(members) - 1)]] = True
    if not held_out.any():
        raise QheadError("Each class has one sample, which leaves none for validation. Add rows.")
    return held_out
