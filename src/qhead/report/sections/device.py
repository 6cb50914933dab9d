"""The trained circuits under finite shots and noise, and their cost on a device."""

from collections.abc import Iterator
from statistics import fmean

from qhead.report.blocks import Block, Cell, Figure, Table, Text
from qhead.report.common import model_cell, score_axis, twin_rule
from qhead.report.plot import Plot, named_axis
from qhead.report.study import Rows, Study
from qhead.report.style import COMMONEST, model_key
from qhead.report.words import METRICS, capital, count, listed, number, percent

RATES = {
    "two_qubit_error": "two-qubit error",
    "one_qubit_error": "one-qubit error",
    "readout_error": "readout error",
}
NOT_TESTS = {"validation": "validation", "train": "training"}


def device(study: Study) -> Iterator[Block]:
    if scored := study["hardware"]:
        seeds = count(len(scored.distinct("seed")), "seed")
        yield Text(
            f"The trained circuits, simulated as a device would run them, from {seeds} each. No "
            f"physical device was used. {_routing(scored)}"
        )
        for dataset, rows in scored.by("dataset").items():
            # Accuracy hides what happens to a rare class.
            is_skewed = study.metric(dataset) != "accuracy" and rows.having("recall")
            yield noise(study, rows, ["recall", "specificity"] if is_skewed else ["accuracy"])
        yield _enough_shots(study, scored)
    # The table also has each built-in ansatz, which matters only beside a paper's figures.
    if costs := [row for row in study["transpiled"] if study.paper or study.model(row["circuit"])]:
        yield _costs(Rows(costs))


def noise(study: Study, rows: Rows, metrics: list[str]) -> Figure:
    """`rows` are those of one test set."""
    sizes = " to ".join(
        map(number, sorted({extreme(rows.column("rows")) for extreme in (min, max)}))
    )
    kind = NOT_TESTS.get(rows[0]["split"], "test")
    caption = (
        f"On {sizes} {kind} rows. The straight lines rest on all such rows and seeds. Shots are "
        "taken with perfect gates, and errors with unlimited shots."
    )
    if noisy := rows.where(sweep="error"):
        rates = ", ".join(f"{100 * noisy[-1][name]:g}% {words}" for name, words in RATES.items())
        caption += f" The three rates rise together, up to {rates}."
    sweeps = [sweep for sweep in SWEEPS if rows.where(sweep=sweep)]
    plots = [_sweep(study, rows, sweep, metric) for metric in metrics for sweep in sweeps]
    return Figure(f"Shots and noise on {rows[0]['dataset']}", caption, plots)


def _routing(scored: Rows) -> str:
    noisy = scored.where(sweep="error")
    if drawn := noisy.where(routed=False).distinct("model"):
        return f"Errors fall on {listed(drawn)} as drawn, which flatters: routing needs Qiskit."
    return "Errors fall on the gates as they are routed for a device." if noisy else ""


def _enough_shots(study: Study, scored: Rows) -> Table:
    rows = []
    for dataset, on_set in scored.by("dataset").items():
        for model, own in on_set.by("model").items():
            enough = own[0]["enough_shots"]
            exact = _mean(own.where(sweep="exact"), "accuracy")
            there = _mean(own.where(sweep="shots", shots=enough), "accuracy")
            shots = number(enough) if enough else "more than were tried"
            rows.append([model_cell(study, model), dataset, shots, percent(there), percent(exact)])
    return Table(
        "Shots that are enough",
        "The fewest from which on accuracy (in per cent) stays within one point of exact.",
        ["Model", "On", "Shots", "Accuracy with them", "Exact accuracy"],
        rows,
        words=(0, 1),
    )


def _costs(costs: Rows) -> Table:
    def each(column: str) -> str:
        return " or ".join(map(str, sorted(costs.distinct(column))))

    bases, rows = costs.distinct("basis"), []
    for name, own in costs.by("circuit").items():
        size = f"{count(own[0]['qubits'], 'qubit')}, {count(own[0]['layers'], 'layer')}"
        cells = [Cell(name, f"{own[0]['ansatz']}, {size}")]
        for cost in (own.first(basis=basis) for basis in bases):
            gates = count(cost["two_qubit_gates"], "two-qubit gate") if cost else ""
            cells.append(Cell(number(cost.get("depth")), gates))
        rows.append(cells)
    return Table(
        "Depth after transpiling",
        f"By Qiskit for a heavy-hex map of {each('device_qubits')} qubits, at optimisation level "
        f"{each('optimization_level')} with seed {each('seed')}. The encoding and the measurement "
        "are counted.",
        ["Circuit", *(f"Basis {basis}" for basis in bases)],
        rows,
    )


def _by_shots(rows: Rows) -> tuple[str, dict[str, Rows]]:
    counts = sorted(rows.having("shots").distinct("shots"))
    steps = {number(shots): rows.where(shots=shots) for shots in counts}
    return "shots", steps | {"exact": rows.where(sweep="exact")}


def _by_error(rows: Rows) -> tuple[str, dict[str, Rows]]:
    noisy = rows.where(sweep="error")
    rate = next((name for name in RATES if noisy[0][name]), "two_qubit_error")
    steps = {f"{100 * value:g}%": own for value, own in sorted(noisy.by(rate).items())}
    return RATES[rate], {"none": rows.where(sweep="exact")} | steps


SWEEPS = {"shots": _by_shots, "error": _by_error}


def _sweep(study: Study, rows: Rows, sweep: str, metric: str) -> Plot:
    dataset = rows[0]["dataset"]
    name, steps = SWEEPS[sweep](rows)
    title = f"{capital(METRICS[metric])} against {name} on {dataset}"
    kind = NOT_TESTS.get(rows[0]["split"])
    title += f" ({kind} rows)" * bool(kind)
    plot = Plot(title, named_axis(list(steps), name), score_axis(metric))
    # A cross-validated model has no test rows of its own.
    alike = f"{kind}_{metric}" if kind else metric
    for model in rows.distinct("model"):
        means = [_mean(step.where(model=model), metric) for step in steps.values()]
        plot.add(model_key(study, model)._replace(line="-", size=3.5), range(len(steps)), means)
        twin_rule(study, plot, dataset, model, alike)
    plot.rule(COMMONEST, "y", study.score(dataset, rows[0]["model"], alike).get("commonest"))
    return plot


def _mean(rows: Rows, metric: str) -> float | None:
    """Over seeds, which hardware.csv lists one by one."""
    values = rows.having(metric).column(metric)
    return round(fmean(values), 6) if values else None
