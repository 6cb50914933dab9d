"""Does the order of the models survive other data, and a search of the learning rate?"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from qhead.stats.contrasts import accuracy, judge, lead
from qhead.stats.results import Result, Results, Row
from qhead.stats.settings import StatsSettings


def ranking_rows(results: Results, settings: StatsSettings) -> Iterator[Row]:
    for names, contenders in _conditions(results):
        scores = [result.mean("accuracy") for result in contenders]
        for result, score in zip(contenders, scores, strict=True):
            yield names | {
                "rank": 1 + sum(other > score for other in scores),
                "model": result.design.name,
                "learning_rate": result.design.learning_rate,
                "validation_accuracy": results.validated(result, "accuracy"),
                **accuracy(result, settings.alpha),
            }


def pair_rows(results: Results, settings: StatsSettings) -> Iterator[Row]:
    for names, contenders in _conditions(results):
        for row in judge([lead(*pair) for pair in combinations(contenders, 2)], settings):
            yield names | row


def _conditions(results: Results) -> Iterator[tuple[Row, list[Result]]]:
    for on in results.deciding_sets:
        searches = _searches(results.tests[on.name])
        if len(searches) < 2:
            continue
        fixed = [min(own, key=lambda one: one.design.learning_rate is not None) for own in searches]
        best = [max(own, key=lambda one: results.validated(one, "accuracy")) for own in searches]
        yield {"dataset": on.name, "condition": "fixed"}, fixed
        yield {"dataset": on.name, "condition": "searched"}, best


def _searches(models: dict[str, Result]) -> list[list[Result]]:
    """Each group of models that are alike but for their learning rate."""
    alike = defaultdict(list)
    for result in models.values():
        key = result.design.model_dump_json(exclude={"name", "of", "datasets", "learning_rate"})
        alike[key].append(result)
    return [own for own in alike.values() if len({one.design.learning_rate for one in own}) > 1]
