"""Quantum kernels for scikit-learn: Gram matrices, and support vector classifiers on them.

Each row is simulated once. Inputs become angles as they are, so scale them in a pipeline.
"""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import check_pairwise_arrays
from sklearn.svm import SVC
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from qhead.base.errors import QheadError
from qhead.base.settings import explain
from qhead.circuits.description import Circuit
from qhead.circuits.settings import GIVEN_IN_CODE, CircuitSettings
from qhead.models.kernels import bloch_vectors, fidelities, random_angles, states
from qhead.models.model import Floats
from qhead.models.solving import in_parts
from qhead.models.svm import NUMBERS_AT_ONCE, Points, rbf, resolve_gamma


class KernelClassifier(ClassifierMixin, BaseEstimator):
    """`circuit` is a built-in encoding's name, a PennyLane function or QNode, or a Qiskit circuit.

    `qubits` is by default one for each feature, or as few as hold the amplitudes. `repeats` is of
    a built-in encoding, and `layers` sizes a function's weights. Any weights are random angles,
    fixed by `random_state`. `C` and `class_weight` are `SVC`'s.
    """

    def __init__(
        self,
        circuit: Any = "iqp",
        *,
        qubits: int | None = None,
        repeats: int = 1,
        layers: int = 1,
        C: float = 1.0,
        class_weight: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.circuit, self.qubits, self.repeats, self.layers = circuit, qubits, repeats, layers
        self.C, self.class_weight, self.random_state = C, class_weight, random_state

    def gram(self, X: ArrayLike, Y: ArrayLike | None = None) -> Floats:
        """The kernel of each row of `X` with each of `Y`, or of `X`. It needs no fit.

        Once fitted, it is the fitted kernel. Before, `gamma="scale"` is measured on `Y`.
        """
        rows, others = check_pairwise_arrays(X, Y, dtype=np.float64, accept_sparse=False)
        if hasattr(self, "machine_"):
            validate_data(self, X, reset=False)
            embed, compare = self.embed_, self.compare_
            other_points = embed(others)
        else:
            embed = self._embedding(rows.shape[1])
            other_points = embed(others)
            compare = self._comparison(other_points, rows.shape[1])
        return compare(other_points if rows is others else embed(rows), other_points)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        self.embed_ = self._embedding(rows.shape[1])
        points = self.embed_(rows)
        self.compare_ = self._comparison(points, rows.shape[1])
        machine = SVC(C=self.C, kernel="precomputed", class_weight=self.class_weight)
        self.machine_ = machine.fit(self.compare_(points, points), labels)
        self.classes_, self.support_points_ = machine.classes_, points[machine.support_]
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        return self._ask("predict", X)

    def decision_function(self, X: ArrayLike) -> Floats:
        return self._ask("decision_function", X)

    def _ask(self, method: str, X: ArrayLike) -> NDArray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        machine, support, answers = self.machine_, self.support_points_, []
        trained = machine.shape_fit_[0]
        for part in in_parts(rows, max(1, NUMBERS_AT_ONCE // max(trained, support.shape[1]))):
            gram = np.zeros((len(part), trained))  # SVC reads its support vectors' columns alone
            gram[:, machine.support_] = self.compare_(self.embed_(part), support)
            answers.append(getattr(machine, method)(gram))
        return np.concatenate(answers)

    def _embedding(self, features: int) -> partial[Points]:
        circuit = self._describe(features)
        if circuit.inputs != features:
            raise QheadError(
                f"The circuit takes {circuit.inputs} inputs, and X has {features} features. "
                "Change qubits, or bring X to that width, as PCA does."
            )
        seed = check_random_state(self.random_state).randint(2**31)
        return partial(self._measure, circuit, weights=random_angles(circuit, seed))

    def _describe(self, features: int) -> Circuit:
        is_named = isinstance(self.circuit, str)
        is_amplitude = is_named and self.circuit == "amplitude"
        natural = max((features - 1).bit_length(), 1) if is_amplitude else features
        own = {"ansatz": GIVEN_IN_CODE, "layers": self.layers}
        block = {"encoding": self.circuit, "layers": 0} if is_named else own
        try:
            settings = CircuitSettings(qubits=self.qubits or natural, repeats=self.repeats, **block)
        except ValidationError as error:
            raise QheadError(explain(error, type(self).__name__)) from None
        return settings.describe(features) if is_named else settings.trace(self.circuit, features)

    _measure: Any

    def _comparison(self, points: Points, features: int) -> Any:
        raise NotImplementedError


class FidelityKernelClassifier(KernelClassifier):
    """A support vector machine on the squared overlap of two rows' states."""

    _measure = staticmethod(states)

    def _comparison(self, points: Points, features: int) -> Any:
        return fidelities


class ProjectedKernelClassifier(KernelClassifier):
    """A support vector machine on `exp(-gamma * d**2)`, for d between two rows' Bloch vectors.

    `gamma` is a number, or `scale` or a multiple of it: one over the features times the variance.
    """

    _measure = staticmethod(bloch_vectors)

    def __init__(
        self,
        circuit: Any = "iqp",
        *,
        qubits: int | None = None,
        repeats: int = 1,
        layers: int = 1,
        C: float = 1.0,
        gamma: float | str = "scale",
        class_weight: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.circuit, self.qubits, self.repeats, self.layers = circuit, qubits, repeats, layers
        self.C, self.class_weight, self.random_state = C, class_weight, random_state
        self.gamma = gamma

    def _comparison(self, points: Points, features: int) -> Any:
        return partial(rbf, gamma=resolve_gamma(self.gamma, points, features))
