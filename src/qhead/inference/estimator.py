"""The hybrid head as a scikit-learn classifier."""

from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from qhead.base.errors import QheadError
from qhead.base.partitions import FINAL
from qhead.circuits.settings import GIVEN_IN_CODE
from qhead.fitting.contender import Candidate
from qhead.fitting.partitions import Partitions
from qhead.fitting.runs import fit_runs
from qhead.models.networks.network import Network
from qhead.stats.imbalance import has_rare_class
from qhead.study.designs import DataFacts, Resolver
from qhead.study.lineup import Lineup
from qhead.tables.labels import refuse_continuous
from qhead.training.examples import Examples


class HybridClassifier(ClassifierMixin, BaseEstimator):
    """A quantum circuit between two small networks, trained as in a study.

    The parameters are those of the `model` and `train` blocks of params.yaml, and `ansatz` may
    also be a PennyLane function or a Qiskit circuit. `validation_fraction` of each class is held
    out for early stopping.

    Fitting sets `classes_`, `head_` (the torch module) and `curve_` (the losses by epoch).
    """

    def __init__(
        self,
        qubits: int = 10,
        layers: int = 6,
        *,
        ansatz: Any = "strongly_entangling",
        encoding: str = "angle",
        repeats: int = 1,
        backend: str = "fast",
        gradient: str | None = None,
        shots: int | None = None,
        weight_shape: Any = None,
        inputs: int | None = None,
        input_argument: str | None = None,
        observables: tuple[str, ...] | None = None,
        hidden: tuple[int, ...] = (32,),
        dressed: bool = False,
        start: str = "small",
        learning_rate: float = 0.001,
        epochs: int = 50,
        patience: int = 10,
        min_improvement: float = 0.0,
        batch_size: int = 32,
        class_weighted: bool | str = False,
        updates_per_epoch: int | None = None,
        validation_fraction: float = 0.15,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.qubits = qubits
        self.layers = layers
        self.ansatz = ansatz
        self.encoding = encoding
        self.repeats = repeats
        self.backend = backend
        self.gradient = gradient
        self.shots = shots
        self.weight_shape = weight_shape
        self.inputs = inputs
        self.input_argument = input_argument
        self.observables = observables
        self.hidden = hidden
        self.dressed = dressed
        self.start = start
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.patience = patience
        self.min_improvement = min_improvement
        self.batch_size = batch_size
        self.class_weighted = class_weighted
        self.updates_per_epoch = updates_per_epoch
        self.validation_fraction = validation_fraction
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, targets = validate_data(self, X, y, dtype=np.float32)
        refuse_continuous(targets)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if len(self.classes_) < 2:
            raise QheadError("y holds one class. A classifier needs at least two.")

        candidates = self._candidates(labels)
        random = check_random_state(self.random_state)
        rows = Examples(features, labels.astype(np.int64))
        train, validation = rows.part(self.validation_fraction, random)
        if not len(validation.labels):
            raise QheadError(
                "Each class has one sample, which leaves none for validation. Add rows."
            )
        splits = {"train": train, "validation": validation}
        self.seed_ = int(random.randint(2**31 - 1))
        (run,) = fit_runs(candidates, [self.seed_], "X", {"pca": Partitions({FINAL: splits})})
        self.model_ = cast(Network, run.saved.model)
        self.curve_ = list(self.model_.history.curve)
        # In float32 a row's last digits depend on its batch, which scikit-learn does not allow.
        self.head_ = self.model_.head.double()
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.floating]:
        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        return self.model_.probabilities(features)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _candidates(self, labels: NDArray[np.intp]) -> tuple[Candidate, ...]:
        if not 0 < self.validation_fraction < 1:
            raise QheadError("HybridClassifier: validation_fraction must lie between 0 and 1.")
        unset = {"validation_fraction": None, "random_state": None}
        given = self.get_params(deep=False) | unset
        block = {key: value for key, value in given.items() if value is not None}
        if not isinstance(self.ansatz, str):
            block["ansatz"] = GIVEN_IN_CODE
        try:
            lineup = Lineup(model=block, rivals={}, rules={})
            resolver = Resolver(
                lineup, {"X": DataFacts({"pca": None}, has_rare_class(labels))}, self.ansatz
            )
            return resolver.contenders()[0].candidates["X"]
        except QheadError as error:
            raise QheadError(f"HybridClassifier: {str(error).removeprefix('model.')}") from None
