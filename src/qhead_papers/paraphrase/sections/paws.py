"""The QQP models on PAWS, where recall means nothing without specificity."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Figure, Text
from qhead.report.common import ranked, set_name
from qhead.report.plot import Axis, Key, Plot
from qhead.report.sections.device import noise
from qhead.report.study import Study
from qhead.report.style import role_key

PAIR = {"recall": Key("recall"), "specificity": Key("specificity", marker="s", hollow=True)}


def paws_sets(study: Study) -> list[str]:
    return [row["dataset"] for row in study["test_sets"] if row["split"].startswith("paws")]


def paws(study: Study) -> Iterator[Block]:
    if not paws_sets(study):
        return
    yield Text(
        "The two sentences of a PAWS pair share nearly all their words, whether or not they mean "
        "the same. No model was trained on it. Saying yes to every pair gives perfect recall, so "
        "recall means something only beside specificity: the share of non-paraphrases rejected."
    )
    yield Figure(
        "Recall with specificity on PAWS",
        "Means over seeds. A model that cannot tell the classes apart has two scores that add up "
        "to 100%.",
        [_recall_with_specificity(study, dataset) for dataset in paws_sets(study)],
    )
    if scored := study["hardware"].where(dataset="paws"):
        yield noise(study, scored, list(PAIR))


def _recall_with_specificity(study: Study, dataset: str) -> Plot:
    models = ranked(study, dataset)
    names = [name + " †" * (study.model(name)["features"] == "plus") for name in models]
    x = Axis("† is PAWS-informed" * ("†" in str(names)), "percent", limits=(-0.04, 1.04))
    plot = Plot(f"Recall and specificity on {set_name(study, dataset)}", x, names)
    for place, model in enumerate(models):
        both = [study.score(dataset, model, metric)["mean"] for metric in PAIR]
        plot.add(role_key(study, model)._replace(name="").as_line(), both, [place, place])
        for key, value in zip(PAIR.values(), both, strict=True):
            plot.add(key, [value], [place])
    return plot
