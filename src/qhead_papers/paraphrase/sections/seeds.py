"""The paper's own tests, which see one score for each seed."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Figure, Table, Text
from qhead.report.common import model_cell, score_axis, set_name
from qhead.report.plot import Axis, Key, Plot, named_axis
from qhead.report.study import Rows, Study
from qhead.report.style import COMMONEST, ZERO, role_key
from qhead.report.words import METRICS, number, percent, score_interval

METRIC_KEYS = {"accuracy": Key("accuracy"), "f1": Key("F1", marker="s", hollow=True)}
CELLS = {
    1: Key("the row is ahead", "#0072b2", "^", size=7),
    -1: Key("the row is behind", "#d55e00", "v", size=7),
    0: Key("no significant difference", "#e3e6ea", "s", size=7),
}


def seed_tests(study: Study) -> Iterator[Block]:
    pairwise = study["pairwise"].having("bonferroni_p").by("dataset")
    if not pairwise:
        return
    yield Text(
        "These tests see only the variation between seeds, and treat the test rows as fixed. They "
        "can find a difference that other rows would not bear out, so no verdict rests on them."
    )
    yield Figure("Seed by seed", "A mark for each run.", [_runs(study, name) for name in pairwise])
    yield from (_spread(study, dataset) for dataset in pairwise)
    own = study["comparisons"].where(model=study.subject).having("cohens_d").by("dataset")
    if plots := [_effect_sizes(study, own[name]) for name in pairwise if name in own]:
        caption = f"Cohen's d: the lead of {study.subject}, in pooled deviations over seeds."
        yield Figure("Effect sizes", caption, plots)
    yield Figure(
        "Pairwise significance",
        f"Welch's test at {study.stats.alpha:g}, with Bonferroni's correction over all the pairs "
        "of a panel. The columns are numbered as the rows are.",
        [_heat_map(study, pairs) for on in pairwise.values() for pairs in on.by("metric").values()],
    )


def _seeded(study: Study, dataset: str) -> list[str]:
    return [row["model"] for row in study.models(dataset) if row["seeds"] > 1]


def _runs(study: Study, dataset: str) -> Plot:
    models = _seeded(study, dataset)
    plot = Plot(f"Each seed on {set_name(study, dataset)}", score_axis("accuracy"), models)
    for place, model in enumerate(models):
        scores = study["runs"].where(dataset=dataset, model=model).column("accuracy")
        key = role_key(study, model)._replace(marker="|", size=7, hollow=True)
        plot.add(key, scores, [place] * len(scores))
    plot.rule(COMMONEST, "x", study.commonest(dataset, "accuracy"))
    return plot


def _spread(study: Study, dataset: str) -> Table:
    scores = (study.score(dataset, model, "accuracy") for model in _seeded(study, dataset))
    return Table(
        f"Spread and normality on {dataset}",
        "In per cent. With few seeds, the interval of 1.96 standard errors is too narrow.",
        [
            *("Model", "Accuracy", "Deviation", f"{study.level} t interval"),
            *("± 1.96 standard errors", "Shapiro-Wilk p"),
        ],
        [
            (
                model_cell(study, score["model"], dataset),
                percent(score["mean"]),
                percent(score["sd"]),
                score_interval(score["low"], score["high"]),
                score_interval(score["normal_low"], score["normal_high"]),
                number(score["shapiro_p"], ".2g"),
            )
            for score in scores
        ],
        folded=True,
    )


def _effect_sizes(study: Study, comparisons: Rows) -> Plot:
    others = comparisons.distinct("against")
    title = f"Effect sizes of {study.subject} on {comparisons[0]['dataset']}"
    plot = Plot(title, Axis("Cohen's d"), others)
    for metric, key in METRIC_KEYS.items():
        rows = comparisons.where(metric=metric)
        plot.add(key, rows.column("cohens_d"), [others.index(row["against"]) for row in rows])
    plot.rule(ZERO, "x", 0)
    return plot


def _heat_map(study: Study, pairs: Rows) -> Plot:
    dataset, metric = pairs[0]["dataset"], pairs[0]["metric"]
    models = _seeded(study, dataset)
    plot = Plot(
        f"Welch's test of {METRICS[metric]} on {dataset}",
        named_axis([str(place) for place in range(1, len(models))]),
        [f"{model}  {place}" for place, model in enumerate(models, 1)],
    )
    for pair in pairs:
        first, second = models.index(pair["model"]), models.index(pair["against"])
        ahead = 1 if (pair["cohens_d"] > 0) == (first > second) else -1
        key = CELLS[ahead * (pair["bonferroni_p"] < study.stats.alpha)]
        plot.add(key, [min(first, second)], [max(first, second)])
    return plot
