"""How far apart the models are: our intervals, then the tests over seeds alone."""

from collections.abc import Iterator
from math import log10

from qhead.report.blocks import Block, Cell, Figure, Fold, Table, Text, verdict
from qhead.report.common import describe_set, forest
from qhead.report.plot import INK, Key, Plot, axis, named_axis, rows_axis
from qhead.report.study import Row, Rows, Study
from qhead.report.style import GREYS, ZERO, role_key
from qhead.report.words import METRICS, difference_interval, number, percent
from qhead.stats.wording import points

METRIC_KEYS = {"accuracy": Key("accuracy", INK), "f1": Key("F1", INK, "square-open")}
AHEAD = Key("the row's model is ahead", INK, "triangle-up")
BEHIND = Key("the row's model is behind", INK, "triangle-down")
SMALLEST_P = 1e-4  # where the shading ends


def differences(study: Study) -> Iterator[Block]:
    own = study["comparisons"].where(model=study.subject)
    datasets = [name for name in study.main_sets if own.where(dataset=name)]
    if not datasets:
        return
    yield Figure(
        f"{study.subject} against every other model",
        f"Differences in accuracy, with {study.level} intervals over test rows and seeds, before "
        "any correction for their number.",
        [
            forest(study, describe_set(study, name), own.where(dataset=name, metric="accuracy"))
            for name in datasets
        ],
    )
    for dataset in study["comparisons"].distinct("dataset"):
        yield Fold(f"Every comparison on {dataset}", _comparisons(study, dataset))


def seed_tests(study: Study) -> Iterator[Block]:
    pairwise = study["pairwise"].having("bonferroni_p")
    if not pairwise:
        return
    yield Text(
        "These tests see only the variation between seeds, and treat the test rows as fixed. They "
        "can find a difference that other rows would not bear out, so the verdicts on "
        "comparisons do not rest on them."
    )
    own = study["comparisons"].where(model=study.subject).having("cohens_d")
    if datasets := [name for name in study.test_splits if own.where(dataset=name)]:
        yield Figure(
            "Effect sizes",
            f"Cohen's d: the lead of {study.subject}, in pooled standard deviations over seeds.",
            [_effect_sizes(study, name, own.where(dataset=name)) for name in datasets],
        )
    yield Figure(
        "Pairwise significance",
        "Welch's test with Bonferroni's correction over all the pairs of a panel. Darker is a "
        f"smaller p, and a triangle marks p below {study.alpha:g}.",
        [
            _heat_map(study, pairs)
            for dataset in study.test_splits
            for metric in METRIC_KEYS
            if (pairs := pairwise.where(dataset=dataset, metric=metric))
        ],
    )


def _comparisons(study: Study, dataset: str) -> Table:
    def cells(row: Row) -> list[str | Cell]:
        return [
            f"{study.label(dataset, row['model'])} against {study.label(dataset, row['against'])}",
            METRICS[row["metric"]],
            percent(row["model_mean"]),
            percent(row["against_mean"]),
            percent(study.commonest(dataset, row["metric"])),
            points(row["difference"]),
            difference_interval(row),
            number(row["p_holm"], ".2g"),
            verdict(row["verdict"]),
        ]

    header = ["Models", "Metric", "First", "Second", "Commonest answer", "Difference"]
    header += [f"{study.level} interval", "p (Holm)", "The first is"]
    rows = list(map(cells, study["comparisons"].where(dataset=dataset)))
    return Table("", "Scores in per cent, and differences in points.", header, rows, (0, 1, 8))


def _effect_sizes(study: Study, dataset: str, comparisons: Rows) -> Plot:
    others = comparisons.distinct("against")
    labels = [study.label(dataset, other) for other in others]
    plot = Plot.of_rows(dataset, axis("Cohen's d"), labels)
    for metric, key in METRIC_KEYS.items():
        rows = comparisons.where(metric=metric)
        positions = [others.index(row["against"]) for row in rows]
        hover = [
            f"{labels[position]}, {key.name}: d = {row['cohens_d']:.2f}, "
            f"Welch's p = {number(row['welch_p'], '.2g')}"
            for position, row in zip(positions, rows, strict=True)
        ]
        marker = {"color": [role_key(study, row["against"]).colour for row in rows]}
        plot.points(key, rows.column("cohens_d"), positions, hover, marker=marker)
    plot.rule(ZERO, "x", 0)
    return plot


def _heat_map(study: Study, pairs: Rows) -> Plot:
    dataset, metric = pairs[0]["dataset"], pairs[0]["metric"]
    paired = {*pairs.column("model"), *pairs.column("against")}
    models = [name for name in study.models(dataset).column("model") if name in paired]
    labels = [study.label(dataset, model) for model in models]
    shade: list[list[float | None]] = [[None] * len(models) for _ in models]
    marks, hover = ([[""] * len(models) for _ in models] for _ in range(2))
    for pair in pairs:
        first, second = models.index(pair["model"]), models.index(pair["against"])
        p = pair["bonferroni_p"]
        for row, column, sign in ((first, second, 1), (second, first, -1)):
            shade[row][column] = round(-log10(max(p, SMALLEST_P)), 3)
            hover[row][column] = f"{labels[row]} and {labels[column]}: p = {p:.2g}"
            if p < study.alpha:
                marks[row][column] = (AHEAD if sign * pair["cohens_d"] > 0 else BEHIND).glyph

    x, y = named_axis(labels, tickangle=-60), rows_axis(labels)
    plot = Plot.of(f"{dataset}, {METRICS[metric]}", x, y, 150 + 20 * len(models))
    ticks = {"tickvals": [0, 1, 2, 3, 4], "ticktext": ["p = 1", "0.1", "0.01", "0.001", "0.0001"]}
    scale = {"zmin": 0, "zmax": -log10(SMALLEST_P), "colorscale": GREYS}
    bar = ticks | {"thickness": 8, "outlinewidth": 0}
    cells = {"z": shade, "text": marks, "texttemplate": "%{text}", "xgap": 1, "ygap": 1}
    plot.add(None, hover, type="heatmap", colorbar=bar, hoverongaps=False, **cells | scale)
    plot.keys += [AHEAD, BEHIND]
    return plot
