"""Small designs and rows for tests that train."""

import torch

from qhead.study.designs import resolve
from qhead.study.params import Params
from qhead.training.loop import Rows


def design(kind, **circuit):
    """A model of this kind. A control is derived from `circuit`."""
    model = {"qubits": 3, "layers": 2, **circuit}
    if kind in ("majority", "logistic", "cosine"):
        models = {"rules": [kind]}
    else:
        models = {"rivals": {} if kind == "hybrid" else {kind: {"kind": kind}}}
    params = Params(seeds=[0], data={"toy": {"corpus": "mrpc"}}, model=model, **models)
    return resolve(params)[-1]


def blobs(rows, seed, inputs=6, classes=2):
    """Rows whose class shifts one feature by three deviations."""
    generator = torch.Generator().manual_seed(seed)
    labels = torch.arange(rows) % classes
    features = torch.randn(rows, inputs, generator=generator)
    features[torch.arange(rows), labels] += 3
    return Rows(features, labels)
