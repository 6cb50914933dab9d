"""Which models are compared, in which families, and with what verdict."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from math import isnan

from qhead.stats.columns import Row
from qhead.stats.contrasts import judge, lead, unfinished
from qhead.stats.held_out import HeldOut
from qhead.stats.results import Result, Results
from qhead.stats.seed_tests import Welch, bonferroni, brown_forsythe, welch
from qhead.stats.settings import StatsSettings

COMPARED_METRICS = ("accuracy", "f1", "balanced_accuracy", "auroc")
PAIRWISE_METRICS = ("accuracy", "f1")
FAMILIES = ("primary", "controls", "circuits", "baselines", "rules")

Pair = tuple[Result, Result]


def compared_metrics(on: HeldOut) -> list[str]:
    return list(dict.fromkeys((*COMPARED_METRICS, on.metric)))


def comparison_rows(results: Results) -> Iterator[Row]:
    for on in results.test_sets.values():
        for metric in compared_metrics(on):
            families = _families(results, on, metric)
            for family in FAMILIES:
                yield from _judge(family, families[family], metric, results.settings)


def pairwise_rows(results: Results) -> Iterator[Row]:
    for dataset, models in results.tests.items():
        if results.test_sets[dataset].split != "test":
            continue
        pairs = list(combinations([own for own in models.values() if len(own.runs) > 1], 2))
        for metric in PAIRWISE_METRICS:
            for pair, (test, p) in zip(pairs, _welch_tests(pairs, metric), strict=True):
                yield _names(pair, metric) | {
                    "cohens_d": test.cohens_d,
                    "welch_p": test.welch_p,
                    "bonferroni_p": p,
                }


def _families(results: Results, on: HeldOut, metric: str) -> dict[str, list[Pair]]:
    models = results.tests[on.name]
    is_headline = on is results.primary_set and metric == on.metric
    families = defaultdict(list)
    for name, against in models.items():
        design = against.design
        model = models.get(design.of or results.subject)
        if model is None or model is against or isnan(model.mean(metric)):
            continue
        is_primary = is_headline and results.twin is not None and name == results.twin.name
        families["primary" if is_primary else f"{design.role}s"].append((model, against))
    return families


def _judge(family: str, pairs: list[Pair], metric: str, settings: StatsSettings) -> Iterator[Row]:
    rows = judge([lead(*pair, metric) for pair in pairs], settings)
    for pair, row, (test, p) in zip(pairs, rows, _welch_tests(pairs, metric), strict=True):
        model, against = pair
        if note := unfinished(row["verdict"], model, against):
            row |= {"verdict": "inconclusive", "note": note}
        yield {
            **_names(pair, metric),
            **row,
            "primary": family == "primary",
            "family": family,
            "family_size": len(pairs),
            "model_mean": model.mean(metric),
            "against_mean": against.mean(metric),
            "margin": settings.margin,
            "alpha": settings.alpha,
            **test._asdict(),
            "bonferroni_p": p,
            "brown_forsythe_p": brown_forsythe(model.scores(metric), against.scores(metric)),
        }


def _welch_tests(pairs: list[Pair], metric: str) -> list[tuple[Welch, float]]:
    """Each pair's test over seeds, and its p-value with Bonferroni's correction for them all."""
    tests = [welch(model.scores(metric), against.scores(metric)) for model, against in pairs]
    return list(zip(tests, bonferroni([test.welch_p for test in tests]), strict=True))


def _names(pair: Pair, metric: str) -> Row:
    model, against = pair
    return {
        "dataset": model.on.name,
        "metric": metric,
        "model": model.name,
        "against": against.name,
    }
