"""The simplest opponents: the commonest answer, and logistic regression."""

import warnings
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveFloat

from qhead.base.settings import Settings
from qhead.models.model import Floats, Model, State
from qhead.models.solving import one_thread, row_weights, softmax
from qhead.training.examples import Examples

if TYPE_CHECKING:
    from torch import nn


class Majority(Model):
    """Always gives the commonest answer.

    Its probabilities are the training rows' class shares, which class weights would make a tie.
    """

    is_random = False
    keeps_rows = False

    def fit(self, train: Examples, validation: Examples, seed: int) -> None:
        self.shares = (np.bincount(train.labels) / len(train.labels)).astype(np.float32)

    def probabilities(self, features: Floats) -> Floats:
        return np.tile(self.shares, (len(features), 1))

    def state(self) -> State:
        return {"shares": self.shares}

    def load_state(self, state: State) -> None:
        self.shares = state["shares"].reshape(self.classes)

    @property
    def size(self) -> int:
        return 0

    @cached_property
    def head(self) -> "nn.Module":
        return _torch_head(np.zeros((self.classes, self.inputs)), np.log(self.shares))


class Logistic(Model):
    """Logistic regression, with a penalty on its standardised weights."""

    class Options(Settings):
        C: PositiveFloat = 1.0  # the inverse of the penalty

    grid: ClassVar = {"C": (0.001, 0.01, 0.1, 1.0, 10.0)}
    is_random = False
    keeps_rows = False

    def fit(self, train: Examples, validation: Examples, seed: int) -> None:
        from sklearn.preprocessing import StandardScaler

        scaler = StandardScaler()
        standard = scaler.fit_transform(train.features.astype(np.float64))
        weights = row_weights(self, train.labels)
        weight, bias = fit_log_odds(standard, train.labels, weights, self.options.C)
        weight = weight / scaler.scale_
        self.weight = weight.astype(np.float32)
        self.bias = (bias - self.weight @ scaler.mean_).astype(np.float32)

    def probabilities(self, features: Floats) -> Floats:
        return from_log_odds(features.astype(np.float64) @ self.weight.T + self.bias)

    def state(self) -> State:
        return {"odds.weight": self.weight, "odds.bias": self.bias}

    def load_state(self, state: State) -> None:
        self.weight = state["odds.weight"].reshape(self.classes - 1, self.inputs)
        self.bias = state["odds.bias"].reshape(self.classes - 1)

    @cached_property
    def head(self) -> "nn.Module":
        return _torch_head(np.pad(self.weight, ((1, 0), (0, 0))), np.pad(self.bias, (1, 0)))


class Cosine(Logistic):
    """Logistic regression on one number: the cosine of two texts' embeddings."""

    features = "cosine"


def fit_log_odds(
    features: Floats, labels: NDArray[np.int64], weights: Floats | None, inverse_penalty: float
) -> tuple[Floats, Floats]:
    """A `(classes - 1, inputs)` weight and a bias: each class's log-odds against the first."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    # Only the weakest penalties of a search reach the cap, and validation judges them as they are.
    with one_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression(C=inverse_penalty, max_iter=1000).fit(features, labels, weights)
    weight, bias = model.coef_, model.intercept_
    # scikit-learn keeps a row for each class, except when there are two.
    return (weight, bias) if len(weight) == 1 else (weight[1:] - weight[0], bias[1:] - bias[0])


def from_log_odds(odds: Floats) -> Floats:
    return softmax(np.pad(odds, ((0, 0), (1, 0))))


def _torch_head(weight: Floats, bias: Floats) -> "nn.Module":
    """Features to logits, as a torch module."""
    import torch

    layer = torch.nn.utils.skip_init(torch.nn.Linear, *weight.shape[::-1])
    layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return layer.eval()
