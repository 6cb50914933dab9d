"""For calibration.py: cross-validation of real learners, on tables drawn again and again.

The truth is a pair's expected lead: over tables of this size from the same population, and over
seeds, when trained on all folds but one. Some pairs are one learner on two views of the table that
are alike by symmetry, so their lead is exactly zero. For the others, cross-validation is unbiased,
and the truth is its mean over the tables.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from qhead.stats.intervals import Estimate, difference, estimate
from qhead.stats.scores import Scored

FOLDS = 5
SEEDS = 3
# Columns 0 to 3 carry the label. 4 and 5 add a little, and equally, so the views nearly agree:
# the hard case, in which a lead is mostly the learners' instability.
VIEWS = {"": [0, 1, 2, 3, 4], " on its mirror": [0, 1, 2, 3, 5]}


@dataclass(frozen=True)
class Population:
    name: str
    rows: int
    tables: int
    group_size: int = 1
    offset: float = 0.0  # of the logit; -3 makes a class rare
    metric: str = "accuracy"


POPULATIONS = (
    Population("100 rows", 100, 1000),
    Population("300 rows", 300, 1000),
    Population("800 rows", 800, 600),
    Population("300 rows in groups of 5", 300, 800, group_size=5),
    Population("300 rows, a rare class", 300, 800, offset=-2.5, metric="balanced_accuracy"),
)

# From training rows, their labels, test rows and a generator, to the test rows' classes.
Learner = Callable[[np.ndarray, np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


def linear(train, labels, test, random):
    """Ridge regression on the label, with the classes weighted alike."""
    train, test = (np.column_stack([rows, np.ones(len(rows))]) for rows in (train, test))
    weighted = train.T * (len(labels) / 2 / np.bincount(labels))[labels]
    gram = weighted @ train + np.eye(train.shape[1])
    return test @ np.linalg.solve(gram, weighted @ (2 * labels - 1)) > 0


def network(train, labels, test, random):
    """One hidden layer, which the seed draws."""
    weights = random.normal(0, 0.5, (train.shape[1], 16))
    bias = random.normal(size=16)
    return linear(np.tanh(train @ weights + bias), labels, np.tanh(test @ weights + bias), random)


def nearest(train, labels, test, random):
    return labels[((train**2).sum(axis=1) - 2 * test @ train.T).argmin(axis=1)]


def tree(train, labels, test, random):
    """Grown until its leaves are pure."""
    fitted = DecisionTreeClassifier(random_state=0).fit(train, labels, check_input=False)
    return fitted.predict(test, check_input=False)


def searched(train, labels, test, random):
    """Whichever of two learners does better on a fifth of the training rows."""
    held = np.arange(len(labels)) % 5 == 0

    def accuracy(learner):
        return np.mean(learner(train[~held], labels[~held], train[held], random) == labels[held])

    return max((linear, nearest), key=accuracy)(train, labels, test, random)


LEARNERS: dict[str, Learner] = {
    own.__name__: own for own in (linear, network, nearest, tree, searched)
}
PAIRS = (
    *((name, f"{name} on its mirror") for name in LEARNERS),
    ("network", "linear"),
    ("nearest", "linear"),
    ("tree", "network"),
)


def calibrate(population: Population, alpha: float, seed: int = 0) -> list[dict]:
    """For each pair, how often the interval holds the truth, with and without the allowance."""
    random = np.random.default_rng(seed)
    with config_context(skip_parameter_validation=True):
        tables = [_cross_validate(population, random) for _ in range(population.tables)]
    rows = []
    for model, against in PAIRS:
        leads = [difference(own[model], own[against]) for own in tables]
        naive = [difference(_unfolded(own[model]), _unfolded(own[against])) for own in tables]
        is_level = against.startswith(model)
        truth = 0.0 if is_level else float(np.mean([lead.value for lead in leads]))
        (low, high), (naive_low, naive_high) = (
            np.array([lead.bounds(alpha) for lead in own]).T for own in (leads, naive)
        )
        rows.append(
            {
                "population": population.name,
                "tables": population.tables,
                "model": model,
                "against": against,
                "truth": round(truth, 4),
                "coverage": _share((low <= truth) & (truth <= high)),
                "better": _share(low > 0) if is_level else None,
                "width": round(float(np.mean(high - low)), 4),
                "coverage_without_allowance": _share((naive_low <= truth) & (truth <= naive_high)),
            }
        )
    return rows


def _cross_validate(population: Population, random: np.random.Generator) -> dict[str, Estimate]:
    features, labels, groups, folds = _draw(population, random)
    estimates = {}
    for view, columns in VIEWS.items():
        rows = np.ascontiguousarray(features[:, columns])
        for name, learner in LEARNERS.items():
            runs = []
            for _ in range(SEEDS if learner is network else 1):
                answers = np.empty_like(labels)
                for test in folds == np.arange(FOLDS)[:, None]:
                    answers[test] = learner(rows[~test], labels[~test], rows[test], random)
                runs.append(Scored(labels, np.eye(2)[answers]))
            estimates[name + view] = estimate(
                runs, population.metric, groups, seeded=len(runs) > 1, folds=folds
            )
    return estimates


def _draw(population: Population, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    """A group's rows lie near each other, and share a push toward one class."""
    count = population.rows // population.group_size
    groups = np.arange(count).repeat(population.group_size)
    x = 0.9 * random.normal(size=(count, 6))[groups] + 0.44 * random.normal(size=(len(groups), 6))
    logit = 1.5 * x[:, 0] + x[:, 1] + x[:, 2] * x[:, 3] + 0.3 * (x[:, 4] + x[:, 5])
    logit += random.normal(size=count)[groups] + population.offset
    labels = (random.random(len(groups)) < expit(logit)).astype(int)
    # Stratified, with groups kept whole.
    fold = np.argsort(np.argsort(np.bincount(groups, labels), kind="stable"))[groups] % FOLDS
    return x.astype(np.float32), labels, groups, fold


def _unfolded(model: Estimate) -> Estimate:
    """As if one model had been tested on all of the rows."""
    return replace(model, fold_effects=np.zeros(0))


def _share(events: np.ndarray) -> float:
    return round(float(events.mean()), 4)
