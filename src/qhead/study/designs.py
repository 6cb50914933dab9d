"""Resolves `model`, `rivals` and `rules` to one self-contained design a model.

A training stage depends on its design alone. So a control is retrained exactly when the part of
`model` that it keeps has changed, and an edit to a circuit's function retrains only its users.
"""

from typing import Any

from qhead.models.settings import ROLES, Design, circuit_fields
from qhead.study.params import Params, Rival

DEFAULT_HIDDEN = {"hybrid": (32,), "mlp": (32, 16, 8), "ensemble": (15,)}


def resolve(params: Params) -> list[Design]:
    """In the order of params.yaml."""
    rivals, datasets = params.seeded_models, tuple(params.data)
    designs = {
        name: _independent(name, rival, datasets)
        for name, rival in rivals.items()
        if ROLES[rival.kind] != "control"
    }
    for name, rival in rivals.items():
        if name not in designs:
            designs[name] = _control(name, rival, designs[rival.of])
    rules = [
        Design(name=rule, kind=rule, features=_rule_features(rule), datasets=datasets)
        for rule in params.rules
    ]
    return [designs[name] for name in rivals] + rules


def device_bill(design: Design, params: Params) -> str:
    """How many circuits a device would run to train a design by the parameter-shift rule."""
    assert design.circuit
    runs = design.circuit.runs_per_row(trained=design.kind != "frozen")
    shots = f" of {design.execution.shots:,} shots" if design.execution.shots else ""
    steps = (f"{runs * params.train.batch_size_for(name):,} on {name}" for name in design.datasets)
    return (
        f"{design.name}: a device would need {runs:,} circuit runs{shots} for each training row "
        f"in each epoch. For one step: {', '.join(steps)}."
    )


def _independent(name: str, rival: Rival, datasets: tuple[str, ...]) -> Design:
    return Design(
        name=name,
        kind=rival.kind,
        features=rival.features,
        hidden=DEFAULT_HIDDEN.get(rival.kind, ()) if rival.hidden is None else rival.hidden,
        dressed=rival.dressed,
        datasets=rival.datasets or datasets,
        learning_rate=rival.learning_rate,
        **(circuit_fields(rival.circuit) if rival.kind == "hybrid" else {}),
    )


def _control(name: str, rival: Rival, parent: Design) -> Design:
    fields: dict[str, Any] = dict(parent) | {
        "name": name,
        "kind": rival.kind,
        "of": parent.name,
        "datasets": rival.datasets or parent.datasets,
        "learning_rate": rival.learning_rate or parent.learning_rate,
    }
    if rival.kind == "no_circuit":
        del fields["circuit"], fields["execution"], fields["settings"]
    elif rival.kind == "separable" and parent.circuit:
        fields["circuit"] = parent.circuit.without_entanglers()
    return Design(**fields)


def _rule_features(rule: str) -> str:
    return "cosine" if rule == "cosine" else "pca"
