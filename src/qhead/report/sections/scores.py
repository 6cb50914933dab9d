"""Every model: what it is, how it scored, and how far it is from the model under study."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Cell, Figure, Table, verdict
from qhead.report.common import (
    circuit_shape,
    describe_model,
    lead_cells,
    model_cell,
    ranked,
    score_axis,
    score_table,
    set_name,
    verdict_rule,
)
from qhead.report.plot import Axis, Plot
from qhead.report.sections.answer import DECIDING
from qhead.report.study import Study
from qhead.report.style import COMMONEST, MARGIN, PAPER, ZERO, role_key
from qhead.report.words import METRICS, count, lead, lead_interval, percent

FURTHER = ("accuracy", "balanced_accuracy", "precision", "recall", "specificity", "f1", "auroc")


def scores(study: Study) -> Iterator[Block]:
    yield _models(study)
    yield Figure(
        "Scores",
        f"Means over seeds, with {study.level} intervals. The models share their test rows, so a "
        "difference between two is known more closely than these suggest.",
        [_scores(study, dataset) for dataset in study.deciding_sets if study.is_detailed(dataset)],
    )
    for dataset in study.details("test_sets"):
        yield score_table(study, dataset, FURTHER, folded=dataset != study.primary)
    if not all(map(study.is_detailed, study.deciding_sets)):
        yield _overview(study)


def differences(study: Study) -> Iterator[Block]:
    if len(study["verdict"]) > 1:
        caption = f"With the {study.level} interval that decides each. {verdict_rule(study)}"
        yield Figure("The verdict on each data set", caption, [_leads(study)])
        yield _verdicts(study)
    tables = (_comparisons(study, dataset) for dataset in study.details("comparisons"))
    yield from (table for table in tables if table.rows)


def _models(study: Study) -> Table:
    rows, usual = [], study.fit(study.subject)
    source = study.source(study.primary)
    for model in study["models"].distinct("model"):
        row = study["models"].first(dataset=source, model=model) or study.model(model)
        design, width, _ = study.fit(model)
        options = design.options
        # A table's feature sets of one width differ only in their scaling.
        differs = design.features != usual.design.features and (
            study.encoders or width != usual.inputs
        )
        hidden = options.get("hidden") if not options.get("dressed") else ()
        facts = [
            circuit_shape(study, model),
            f"hidden widths {', '.join(map(str, hidden))}" if hidden else "",
            options["estimator"] if isinstance(options.get("estimator"), str) else "",
            f"the {row['features']} features" if differs and row["kind"] != "majority" else "",
            count(row["parameters"], "parameter") if row["parameters"] else "",
        ]
        what = Cell(describe_model(study, model), style="prose")
        rows.append(
            [model_cell(study, model), what, Cell("; ".join(filter(None, facts)), "", "facts")]
        )
    return Table(
        "The models",
        "A control is a circuit model with something taken out. Baselines and rules are classical."
        + f" Shapes are those on {source}." * (len(study.summaries) > 1),
        ["Model", "What it is", "Its shape"],
        rows,
        words=(0, 1, 2),
    )


def _scores(study: Study, dataset: str) -> Plot:
    models, metric = ranked(study, dataset), study.metric(dataset)
    plot = Plot(f"Scores on {set_name(study, dataset)}", score_axis(metric), models)
    for place, model in enumerate(models):
        score = study.score(dataset, model)
        values = [score[column] for column in ("mean", "full_low", "full_high")]
        plot.interval(role_key(study, model), "x", place, values)
        if theirs := study["paper"].first(dataset=dataset, model=model, metric=metric):
            plot.add(PAPER, [theirs["value"]], [place])
    plot.rule(COMMONEST, "x", study.commonest(dataset))
    return plot


def _overview(study: Study) -> Table:
    models = [row["model"] for row in study["models"] if row["kind"] != "majority"]
    models = list(dict.fromkeys(models))
    rows = []
    for dataset in study.deciding_sets:
        means = [study.score(dataset, model).get("mean") for model in models]
        best = max(filter(None, means), default=0)
        cells = (Cell(percent(mean), style="shaded" * (mean == best)) for mean in means)
        rows.append([Cell(dataset, METRICS[study.metric(dataset)]), *cells])
    caption = "In per cent, as means over seeds. The study's metrics folder has every other score."
    return Table("Scores on every data set", caption, ["Test set", *models], rows)


def _leads(study: Study) -> Plot:
    rows, margin = study["verdict"], 100 * study.stats.margin
    title = f"Lead of {study.subject} over the best classical model"
    plot = Plot(title, Axis("points"), rows.column("dataset"))
    for place, row in enumerate(rows):
        values = [row[key] and 100 * row[key] for key in ("difference", "low", "high")]
        plot.interval(DECIDING._replace(name=""), "x", place, values)
    plot.bands[MARGIN] = -margin, margin
    plot.rule(ZERO, "x", 0)
    return plot


def _verdicts(study: Study) -> Table:
    return Table(
        "The best classical model on each data set",
        "Scores in per cent, and leads in points.",
        [
            *("Test set", "Circuit", "Best classical model"),
            *("Lead", f"{study.level} interval", "The circuit is"),
        ],
        [
            [
                Cell(row["dataset"], METRICS[row["metric"]]),
                Cell(percent(row["model_mean"]), row["model"]),
                Cell(percent(row["best_mean"]), row["best"]),
                lead(row["difference"]),
                lead_interval(row["low"], row["high"]),
                verdict(row["verdict"], row["note"]),
            ]
            for row in study["verdict"]
        ],
        words=(0, 5),
    )


def _comparisons(study: Study, dataset: str) -> Table:
    metric = study.metric(dataset)
    rows = []
    for row in study["comparisons"].where(dataset=dataset, metric=metric):
        name = model_cell(study, row["against"], dataset)
        if row["model"] != study.subject:
            name = Cell(name.text, f"the lead is that of {row['model']}", name.style)
        rows.append([name, *lead_cells(row)])
    return Table(
        f"{study.subject} against each model on {dataset}",
        f"In points of {METRICS[metric]}. Each interval decides the verdict beside it. It is "
        "widened for the comparisons of its kind (Holm), so it differs from the headline's. "
        + verdict_rule(study),
        ["Against", "Lead", "Interval", f"{study.subject} is"],
        rows,
        words=(0, 3),
        folded=dataset != study.primary,
    )
