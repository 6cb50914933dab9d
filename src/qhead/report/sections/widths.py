"""Study 2: the hybrid at each width, beside the paper's tables."""

from collections.abc import Iterator
from statistics import fmean, stdev

from qhead.report.blocks import Block, Cell, Figure, Table, Text
from qhead.report.common import describe_score, describe_set, model_cell
from qhead.report.plot import INK, Key, Plot, axis, percent_axis, whiskers
from qhead.report.study import Row, Rows, Study
from qhead.report.style import COMMONEST, PAPER, model_key, role_key, twin_key
from qhead.report.words import METRICS, capital, number, percent, with_deviation
from qhead_papers.classification.paper import BASELINES, NARROWEST, WIDEST

SPLITS = ("train", "validation", "test")
CHOSEN = Key("chosen on validation", INK, "star")
PAPER_MEAN = Key("the paper's mean over widths", INK, "solid")


def beside_paper(study: Study) -> Iterator[Block]:
    chosen = study["widths"].where(chosen=True)
    if not chosen:
        return
    yield Text(
        "The columns marked as the paper's are copied from it. We did not measure them, and tuned "
        "nothing toward them. Our hybrid's width is chosen for each corpus on validation."
    )
    yield Table(
        "Accuracy",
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
        [_by_width(study, widths.where(dataset=name)) for name in widths.distinct("dataset")],
    )
    if not times:
        yield Text(
            "Training times are not shown, as benchmarks/classification.py has not been run."
        )
        return
    by_corpus = [times.where(dataset=name) for name in times.distinct("dataset")]
    yield Figure(
        "Training time against qubits",
        "Ours is one model on one core, on embeddings that are already made. The paper's is on a "
        "T4 GPU, and may include BERT in every step, so the two do not time the same work.",
        [_time(study, own) for own in by_corpus if len(own) > 1],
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
    return study["paper"].first(dataset=dataset, model=model, metric=metric) or {}


def _seconds(study: Study, dataset: str, width: int) -> float | None:
    return _printed(study, dataset, f"seconds_at_{width}").get("value")


def _accuracy(study: Study, chosen: Row) -> list[str | Cell]:
    dataset = chosen["dataset"]
    score = study.score(dataset, chosen["model"])
    means = [
        study.score(dataset, r["model"])["mean"] for r in study["widths"].where(dataset=dataset)
    ]
    theirs = _printed(study, dataset, "accuracy_over_widths")
    quoted = study["paper"].where(dataset=dataset, metric="quoted_accuracy")
    return [
        dataset,
        percent(study.commonest(dataset)),
        Cell(with_deviation(score["mean"], score["sd"]), study.label(dataset, chosen["model"])),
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
                    model_cell(study, dataset, model),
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
    dataset = widths[0]["dataset"]
    x = axis("qubits", tickvals=widths.column("qubits"))
    plot = Plot.of(describe_set(study, dataset), x, percent_axis("accuracy"), 260)
    for row in widths:
        model = row["model"]
        score, key = study.score(dataset, model), role_key(study, model)
        plot.points(
            key,
            [row["qubits"]],
            [score["mean"]],
            describe_score(study, dataset, model),
            error_y=whiskers(score["mean"], score["low"], score["high"], key.colour),
            marker={"symbol": CHOSEN.shape, "size": 13} if row["chosen"] else {},
        )
    plot.keys.append(CHOSEN)
    for model in study.models(dataset).where(role="baseline").column("model"):
        line = model_key(study, dataset, model)._replace(shape="solid")
        plot.rule(line, "y", study.score(dataset, model)["mean"])
    if twin := study.twin(study.subject):
        plot.rule(twin_key(study, twin), "y", study.score(dataset, twin).get("mean"))
    plot.rule(PAPER_MEAN, "y", _printed(study, dataset, "accuracy_over_widths").get("value"))
    plot.rule(COMMONEST, "y", study.commonest(dataset))
    return plot


def _time(study: Study, times: Rows) -> Plot:
    dataset, widths, seconds = times[0]["dataset"], times.column("qubits"), times.column("seconds")
    y = axis("seconds", type="log", dtick=1)
    plot = Plot.of(dataset, axis("qubits", tickvals=widths), y, 260)
    hover = [f"ours: {own:.1f} s" for own in seconds]
    ours = role_key(study, study.subject)._replace(name="ours")
    plot.points(ours, widths, seconds, hover, mode="lines+markers")
    for width in (NARROWEST, WIDEST):
        if theirs := _seconds(study, dataset, width):
            plot.points(PAPER, [width], [theirs], f"the paper's: {theirs:,.0f} s")
    return plot
