"""What this paper adds to a report: the hybrid at each width, beside the paper's tables."""

from collections.abc import Iterator
from statistics import fmean, stdev

from qhead.report.blocks import Block, Cell, Figure, Table, Text
from qhead.report.common import model_cell, score_axis, set_name, twin_rule
from qhead.report.page import Sections
from qhead.report.plot import Axis, Key, Plot, marked_axis
from qhead.report.study import Row, Rows, Study
from qhead.report.style import COMMONEST, PAPER, model_key, role_key
from qhead.report.words import METRICS, capital, number, percent, with_deviation
from qhead_papers.classification.paper import BASELINES, NARROWEST, WIDEST

CITATION = (
    "Masum et al., “A Hybrid Classical-Quantum Fine Tuned BERT for Text Classification” "
    "(arXiv 2511.17677)"
)
TEST_SETS = {
    "imdb": "film reviews (IMDb)",
    "spam": "text messages (the SMS Spam Collection)",
    "sst2": "sentences from film reviews (SST-2)",
    "yelp": "reviews of businesses (Yelp)",
    "twitter": "tweets about US airlines",
}
SPLITS = ("train", "validation", "test")
PAPER_MEAN = Key("the paper's mean over widths").as_line()


def departures(study: Study) -> Iterator[str]:
    yield "We had only an excerpt of the paper, so what follows are assumptions."
    yield "The circuit is a dressed one, on frozen BERT's vector for the first token."
    yield "The splits, the class-weighted loss and the shapes of the baselines are ours."
    yield "We read its F1 as weighted F1, and its spam corpus as the SMS one."
    yield "The controls and the intervals over test rows are our additions."


def beside_paper(study: Study) -> Iterator[Block]:
    chosen = study["widths"].where(chosen=True)
    if not chosen:
        return
    yield Text(
        "The columns marked as the paper's are copied from it. We did not measure them, and tuned "
        "nothing toward them. Our hybrid's width is chosen for each corpus on validation."
    )
    yield Table(
        "Accuracy beside the paper's",
        "In per cent, on our test splits. Ours over the widths is their mean ± their standard "
        "deviation. The paper's is from its Table 3. Others' are as it quotes them, on their own "
        "data, and were not rerun.",
        [
            *("Corpus", "Commonest answer", "Ours, chosen width", "Ours, over the widths"),
            *("The paper's", "Others', not rerun"),
        ],
        [_accuracy(study, row) for row in chosen],
        words=(0, 5),
    )
    if study["splits"]:
        yield from (_f1(study, chosen, metric) for metric in ("weighted_f1", "macro_f1"))


def qubits(study: Study) -> Iterator[Block]:
    widths, times = study["widths"], study["training_times"]
    if not widths:
        return
    yield Figure(
        "Accuracy against qubits",
        f"Means with {study.level} t intervals over seeds. The classical twin has one width.",
        [_by_width(study, own) for own in widths.by("dataset").values()],
    )
    if not times:
        yield Text(
            "Training times are not shown, as benchmarks/classification.py has not been run."
        )
        return
    yield Figure(
        "Training time against qubits",
        "Ours is one model on one core, on embeddings that are already made. The paper's is on a "
        "T4 GPU, and may include BERT in every step, so the two do not time the same work.",
        [_time(study, own) for own in times.by("dataset").values() if len(own) > 1],
    )
    yield Table(
        "The two costs",
        "In seconds. Encoding is paid once for all models, and is scaled up from a sample.",
        ["Corpus", "Encoding, once", f"Training at {WIDEST} qubits", "The paper's"],
        [
            [
                row["dataset"],
                number(row["encoding_seconds"]),
                number(row["seconds"], ",.1f"),
                Cell(number(_seconds(study, row["dataset"], WIDEST)), style="paper"),
            ]
            for row in times.where(qubits=WIDEST)
        ],
    )


def _printed(study: Study, dataset: str, metric: str, model: str = "hybrid") -> Row:
    return study["paper"].first(dataset=dataset, model=model, metric=metric)


def _seconds(study: Study, dataset: str, width: int) -> float | None:
    return _printed(study, dataset, f"seconds_at_{width}").get("value")


def _accuracy(study: Study, chosen: Row) -> list[str | Cell]:
    dataset = chosen["dataset"]
    score = study.score(dataset, chosen["model"], "accuracy")
    widths = study["widths"].where(dataset=dataset).column("model")
    means = [study.score(dataset, model, "accuracy")["mean"] for model in widths]
    theirs = _printed(study, dataset, "accuracy_over_widths")
    quoted = study["paper"].where(dataset=dataset, metric="quoted_accuracy")
    return [
        dataset,
        percent(study.commonest(dataset, "accuracy")),
        Cell(with_deviation(score["mean"], score["sd"]), chosen["model"]),
        with_deviation(fmean(means), stdev(means) if len(means) > 1 else None),
        Cell(with_deviation(theirs.get("value"), theirs.get("sd")), style="paper"),
        Cell(", ".join(f"{row['model']} {100 * row['value']:g}" for row in quoted), style="paper"),
    ]


def _f1(study: Study, chosen: Rows, metric: str) -> Table:
    printed = SPLITS[:2] if metric == "weighted_f1" else ()
    rows: list[list[str | Cell]] = []
    for hybrid in chosen:
        dataset = hybrid["dataset"]
        for model in (hybrid["model"], *BASELINES):
            ours = study["splits"].where(dataset=dataset, model=model, metric=metric)
            if not ours:
                continue
            named = model if model in BASELINES else "hybrid"
            theirs = (_printed(study, dataset, f"{split}_{metric}", named) for split in printed)
            rows.append(
                [
                    dataset,
                    model_cell(study, model, dataset),
                    *(with_deviation(row["mean"], row["sd"]) for row in ours),
                    *(Cell(percent(row.get("value")), style="paper") for row in theirs),
                ]
            )
    source = " The paper's F1, from its Table 2, is what we read as weighted." if printed else ""
    return Table(
        f"{capital(METRICS[metric])} on each split",
        f"In per cent, ± the standard deviation over seeds.{source}",
        ["Corpus", "Model", *map(capital, SPLITS), *(f"The paper's, {split}" for split in printed)],
        rows,
        words=(0, 1),
    )


def _by_width(study: Study, widths: Rows) -> Plot:
    dataset, x = widths[0]["dataset"], marked_axis(widths.column("qubits"), "qubits")
    plot = Plot(f"Width on {set_name(study, dataset)}", x, score_axis("accuracy"))
    for row in widths:
        score, key = study.score(dataset, row["model"], "accuracy"), role_key(study, row["model"])
        if row["chosen"]:
            key = key._replace(name="chosen on validation", marker="*", size=11)
        plot.interval(key, "y", row["qubits"], [score[end] for end in ("mean", "low", "high")])
    for model in study.models(dataset).where(role="baseline").column("model"):
        score = study.score(dataset, model, "accuracy")
        plot.rule(model_key(study, model).as_line(), "y", score["mean"])
    twin_rule(study, plot, dataset, study.subject, "accuracy")
    plot.rule(PAPER_MEAN, "y", _printed(study, dataset, "accuracy_over_widths").get("value"))
    plot.rule(COMMONEST, "y", study.commonest(dataset, "accuracy"))
    return plot


def _time(study: Study, times: Rows) -> Plot:
    dataset, widths = times[0]["dataset"], times.column("qubits")
    plot = Plot(
        f"Training time on {dataset}", marked_axis(widths, "qubits"), Axis("seconds", "log")
    )
    ours = role_key(study, study.subject)._replace(name="ours", line="-")
    plot.add(ours, widths, times.column("seconds"))
    for width in (NARROWEST, WIDEST):
        if theirs := _seconds(study, dataset, width):
            plot.add(PAPER, [width], [theirs])
    return plot


SECTIONS: Sections = {"Ours beside the paper's": beside_paper, "Qubits": qubits}
