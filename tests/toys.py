"""Small designs and rows for tests that train."""

import numpy as np

from qhead.base.partitions import FINAL
from qhead.fitting.partitions import Partitions
from qhead.fitting.runs import fit_runs
from qhead.study.designs import DataFacts, Resolver
from qhead.study.lineup import Lineup
from qhead.training.examples import Examples

RULES = ("majority", "logistic", "cosine")


def candidates(kind, /, block=None, **model):
    """Those of a model of this kind. A control is derived from `model`."""
    own = {kind: {"kind": kind, **(block or {})}} if kind != "hybrid" else {}
    rivals, rules = ({}, own) if kind in RULES else (own, {})
    lineup = Lineup(model={"qubits": 3, "layers": 2, **model}, rivals=rivals, rules=rules)
    data = {"toy": DataFacts({"pca": None, "cosine": None})}
    return Resolver(lineup, data).contenders()[-1].candidates["toy"]


def design(kind, **model):
    return candidates(kind, **model)[0].design


def blobs(rows, seed, inputs=6, classes=2):
    """Rows whose class shifts one feature by three deviations."""
    labels = np.arange(rows) % classes
    features = np.random.default_rng(seed).standard_normal((rows, inputs), np.float32)
    features[np.arange(rows), labels] += 3
    return Examples(features, labels)


def run(own, seed=0, **splits):
    """One run of these candidates, on blobs unless other splits are given."""
    rows = Partitions({FINAL: {"train": blobs(129, 0), "validation": blobs(60, 1)} | splits})
    return fit_runs(own, [seed], "toy", {"pca": rows, "cosine": rows})[0]
