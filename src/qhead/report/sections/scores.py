"""Every model's scores, on its own data and on PAWS."""

from collections.abc import Iterator

from qhead.report.blocks import Block, Figure, Fold, Text
from qhead.report.common import describe_score, describe_set, model_rows, score_table
from qhead.report.plot import GRID, INK, Key, Plot, percent_axis, whiskers
from qhead.report.study import Study
from qhead.report.style import COMMONEST, PAPER, model_key, role_key
from qhead.report.words import METRICS, percent

TABLED = ("accuracy", "precision", "recall", "specificity", "f1", "auroc")
FURTHER = ("balanced_accuracy", "mcc", "macro_f1", "weighted_f1")
VALIDATION = ("validation_accuracy", "validation_f1")
RADAR = ("accuracy", "precision", "recall", "f1")
ON_PAWS = ("accuracy", "precision", "recall", "specificity", "f1", "balanced_accuracy", "auroc")
RECALL, SPECIFICITY = Key("recall", INK), Key("specificity", INK, "square-open")


def scores(study: Study) -> Iterator[Block]:
    yield Figure(
        "Accuracy",
        f"The mean over seeds, with its {study.level} t interval for these test rows. Each bar "
        "starts from the score of always giving the commonest answer.",
        [_bars(study, dataset) for dataset in study.main_sets],
    )
    for dataset in study.main_sets:
        table = score_table(study, dataset, TABLED)
        yield table if dataset == study.primary else Fold(table.title, table)
    for dataset in study.test_splits:
        further = score_table(study, dataset, FURTHER + VALIDATION)
        yield Fold(f"Further scores on {dataset}, and those on its validation split", further)
    yield Figure(
        "Four metrics at once",
        "For the model under study and the first model of each other role. With two classes, "
        "precision, recall and F1 are those of the second; with more, means over the classes.",
        [_radar(study, dataset) for dataset in study.test_splits],
    )


def paws(study: Study) -> Iterator[Block]:
    if not study.paws_sets:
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
        [_recall_with_specificity(study, dataset) for dataset in study.paws_sets],
    )
    *smaller, largest = (score_table(study, dataset, ON_PAWS) for dataset in study.paws_sets)
    yield largest
    yield from (Fold(table.title, table) for table in smaller)


def _bars(study: Study, dataset: str) -> Plot:
    models, floor = study.models(dataset), study.commonest(dataset)
    plot = model_rows(study, dataset, models)
    for row, model in enumerate(models.column("model")):
        score = study.score(dataset, model)
        spread = whiskers(score["mean"], score["low"], score["high"], INK)
        hover = describe_score(study, dataset, model)
        plot.bar(
            role_key(study, model), row, score["mean"] - floor, hover, base=floor, error_x=spread
        )
        if theirs := study["paper"].first(dataset=dataset, model=model, metric="accuracy"):
            hover = f"the paper's {model}: {theirs['value']:.2%}"
            plot.points(PAPER, [theirs["value"]], [row], hover)
    plot.rule(COMMONEST, "x", floor)
    return plot


def _radar(study: Study, dataset: str) -> Plot:
    lines = {"gridcolor": GRID, "linecolor": GRID, "ticks": ""}
    scale = {"range": [0, 1], "tickvals": [0.25, 0.5, 0.75, 1], "tickformat": "~%"}
    polar = {
        "radialaxis": lines | scale | {"angle": 45, "tickangle": 45, "tickfont": {"size": 10}},
        "angularaxis": lines,
    }
    plot = Plot(dataset, {"polar": polar, "margin": {"l": 70, "r": 70, "t": 28, "b": 28}}, 320)
    around = [*RADAR, RADAR[0]]
    names = [METRICS[metric] for metric in around]

    def outline(key: Key, values: list[float], **trace: object) -> None:
        hover = [f"{key.name}: {n} {percent(v)}%" for n, v in zip(names, values, strict=True)]
        plot.add(key, hover, type="scatterpolar", r=values, theta=names, **trace)

    models = study.models(dataset)
    for role in models.distinct("role"):
        peers = [row["model"] for row in models.where(role=role) if row["kind"] != "majority"]
        for model in [study.subject] if study.subject in peers else peers[:1]:
            key = model_key(study, dataset, model)
            means = [study.score(dataset, model, metric)["mean"] for metric in around]
            outline(key, means, line={"color": key.colour}, marker={"symbol": key.shape})
    floor = [study.commonest(dataset, metric) for metric in around]
    outline(COMMONEST, floor, mode="lines", line={"color": INK, "dash": "dash", "width": 1.25})
    return plot


def _recall_with_specificity(study: Study, dataset: str) -> Plot:
    metrics = ("recall", "specificity")
    rows = {
        study.label(dataset, model): (
            role_key(study, model).colour,
            [study.score(dataset, model, metric)["mean"] for metric in metrics],
        )
        for model in study.models(dataset).column("model")
    }
    rows["commonest answer"] = (INK, [study.commonest(dataset, metric) for metric in metrics])
    x = percent_axis("recall and specificity", range=[-0.04, 1.04])
    plot = Plot.of_rows(describe_set(study, dataset), x, list(rows))
    for row, (label, (colour, both)) in enumerate(rows.items()):
        hover = f"{label}: recall {percent(both[0])}%, specificity {percent(both[1])}%"
        marker = {"color": colour, "symbol": [RECALL.shape, SPECIFICITY.shape], "size": 8}
        style = {"mode": "lines+markers", "marker": marker, "line": {"color": colour, "width": 1}}
        plot.add(None, hover, type="scatter", x=both, y=[row, row], **style)
    plot.keys += [RECALL, SPECIFICITY]
    return plot
