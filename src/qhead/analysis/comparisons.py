"""Which models are compared, in which families, and with what verdict."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from math import isnan, nan

from qhead.analysis.intervals import difference, holm, objection, verdict
from qhead.analysis.results import Result, Results, Row
from qhead.analysis.seed_tests import bonferroni, brown_forsythe, welch
from qhead.analysis.settings import StatsSettings

COMPARED_METRICS = ("accuracy", "f1", "balanced_accuracy", "auroc")
PAIRWISE_METRICS = ("accuracy", "f1")
FAMILIES = ("primary", "controls", "circuits", "baselines", "rules")

Pair = tuple[Result, Result]


def comparison_rows(results: Results, settings: StatsSettings) -> Iterator[Row]:
    for dataset in results.tests:
        for metric in COMPARED_METRICS:
            families = _families(results, dataset, metric)
            for family in FAMILIES:
                yield from _judge(family, families[family], metric, settings)


def pairwise_rows(results: Results) -> Iterator[Row]:
    for dataset, models in results.tests.items():
        if results.test_sets[dataset].split != "test":
            continue
        pairs = list(combinations([own for own in models.values() if len(own.runs) > 1], 2))
        for metric in PAIRWISE_METRICS:
            tests = [welch(model.scores(metric), other.scores(metric)) for model, other in pairs]
            adjusted = bonferroni([test.welch_p for test in tests])
            for pair, test, p in zip(pairs, tests, adjusted, strict=True):
                yield _names(pair, metric) | {
                    "cohens_d": test.cohens_d,
                    "welch_p": test.welch_p,
                    "bonferroni_p": p,
                }


def _families(results: Results, dataset: str, metric: str) -> dict[str, list[Pair]]:
    models = results.tests[dataset]
    is_headline = dataset == results.primary_set.name and metric == "accuracy"
    families = defaultdict(list)
    for name, against in models.items():
        design = against.design
        model = models.get(design.of or results.subject.name)
        if model is None or model is against or isnan(model.mean(metric)):
            continue
        is_primary = is_headline and results.twin is not None and name == results.twin.name
        families["primary" if is_primary else f"{design.role}s"].append((model, against))
    return families


def _judge(family: str, pairs: list[Pair], metric: str, settings: StatsSettings) -> Iterator[Row]:
    rows = [_compare(pair, metric, settings) for pair in pairs]
    corrected = zip(
        holm([row["p"] for row in rows]),
        holm([row["p_equivalence"] for row in rows]),
        bonferroni([row["welch_p"] for row in rows]),
        strict=True,
    )
    for row, (p, p_equivalence, welch_p) in zip(rows, corrected, strict=True):
        yield row | {
            "verdict": verdict(row["difference"], p, p_equivalence, settings.alpha),
            "primary": family == "primary",
            "family": family,
            "family_size": len(rows),
            "p_holm": p,
            "p_equivalence_holm": p_equivalence,
            "bonferroni_p": welch_p,
        }


def _compare(pair: Pair, metric: str, settings: StatsSettings) -> Row:
    model, against = (result.estimate(metric) for result in pair)
    scores = [result.scores(metric) for result in pair]
    gap, note = difference(model, against), objection(model, against)
    low, high = gap.bounds(settings.alpha)
    return {
        **_names(pair, metric),
        "model_mean": model.mean,
        "against_mean": against.mean,
        "difference": gap.value,
        "low": low,
        "high": high,
        "se": gap.se,
        "df": gap.df,
        "p": nan if note else gap.p,
        "p_equivalence": nan if note else gap.p_equivalence(settings.margin),
        "margin": settings.margin,
        "alpha": settings.alpha,
        "note": note,
        **welch(*scores)._asdict(),
        "brown_forsythe_p": brown_forsythe(*scores),
    }


def _names(pair: Pair, metric: str) -> Row:
    model, against = pair
    return {
        "dataset": model.on.name,
        "metric": metric,
        "model": model.design.name,
        "against": against.design.name,
    }
