"""Fitting the heads that need no seed."""

import torch
from torch.nn.functional import cross_entropy

from qhead.models.head import Head
from qhead.models.rules import Logistic, Majority
from qhead.training.loop import Rows, class_weights

INVERSE_PENALTIES = (0.001, 0.01, 0.1, 1.0, 10.0)


def solve(head: Head, rows: Rows, validation: Rows, class_weighted: bool) -> None:
    if isinstance(head, Majority):
        head.shares.copy_(rows.labels.bincount() / len(rows.labels))
        return
    assert isinstance(head, Logistic)
    weights = class_weights(rows) if class_weighted else None

    def validation_loss(state: dict[str, torch.Tensor]) -> float:
        head.odds.load_state_dict(state)
        return cross_entropy(head.logits(validation.features), validation.labels, weights).item()

    # Choosing the penalty on validation is the counterpart of the other heads' early stopping.
    candidates = (_regression(rows, c, class_weighted) for c in INVERSE_PENALTIES)
    head.odds.load_state_dict(min(candidates, key=validation_loss))


def _regression(rows: Rows, c: float, class_weighted: bool) -> dict[str, torch.Tensor]:
    """Logistic regression on standardised features, restated for the features as they come."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits

    scaler = StandardScaler()
    model = LogisticRegression(
        C=c, max_iter=1000, class_weight="balanced" if class_weighted else None
    )
    with threadpool_limits(1):
        model.fit(scaler.fit_transform(rows.features.double().numpy()), rows.labels.numpy())
    weight = model.coef_ / scaler.scale_
    bias = model.intercept_ - weight @ scaler.mean_
    if len(weight) > 1:  # scikit-learn keeps a row for each class, except when there are two
        weight, bias = weight[1:] - weight[0], bias[1:] - bias[0]
    return {"weight": torch.tensor(weight), "bias": torch.tensor(bias)}
