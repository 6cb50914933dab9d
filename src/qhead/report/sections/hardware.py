"""The trained circuits under finite shots and noise, and their cost on a device."""

from collections.abc import Iterator
from statistics import fmean

from qhead.report.blocks import Block, Cell, Figure, Table, Text
from qhead.report.common import model_cell
from qhead.report.plot import Plot, named_axis, percent_axis
from qhead.report.study import Rows, Study
from qhead.report.style import COMMONEST, model_key, twin_key
from qhead.report.words import count, number, percent

RATES = {
    "two_qubit_error": "two-qubit error",
    "one_qubit_error": "one-qubit error",
    "readout_error": "readout error",
}


def noise(study: Study) -> Iterator[Block]:
    scored = study["hardware"]
    if not scored:
        return
    seeds = count(len(scored.distinct("seed")), "seed")
    yield Text(
        f"The trained circuits, simulated as a device would run them, from {seeds} each. No "
        "physical device was used. The lines for the classical twin and the commonest answer are "
        "over every seed and test row, so they may rest on more of both."
    )
    yield _enough_shots(study, scored)
    for dataset in scored.distinct("dataset"):
        rows = scored.where(dataset=dataset)
        metrics = ("accuracy", "recall", "specificity") if dataset == "paws" else ("accuracy",)
        sweeps = [sweep for sweep in SWEEPS if rows.where(sweep=sweep)]
        yield Figure(
            f"Shots and noise on {dataset}",
            f"On {count(rows[0]['rows'], 'row')}. Shots are taken with perfect gates, and errors "
            f"with unlimited shots.{_proportions(rows)}",
            [_sweep(study, rows, sweep, metric) for sweep in sweeps for metric in metrics],
        )


def device_cost(study: Study) -> Iterator[Block]:
    costs = study["transpiled"]
    if not costs:
        return
    bases, settings = costs.distinct("basis"), costs[0]
    rows = []
    for name in costs.distinct("circuit"):
        own = costs.where(circuit=name)
        circuit = own[0]
        shape = f"{count(circuit['qubits'], 'qubit')}, {count(circuit['layers'], 'layer')}"
        cells = [Cell(name, f"{circuit['ansatz']}, {shape}, {circuit['encoding']} encoding")]
        for basis in bases:
            cost = own.first(basis=basis) or {}
            cells += [Cell(number(cost.get(key))) for key in ("depth", "two_qubit_gates")]
        rows.append(cells)
    yield Table(
        "After transpiling",
        f"By Qiskit for a heavy-hex map of {count(settings['device_qubits'], 'qubit')}, at "
        f"optimisation level {settings['optimization_level']} with seed {settings['seed']}. The "
        "encoding and the measurement are counted.",
        ["Circuit", *["depth", "two-qubit gates"] * len(bases)],
        rows,
        groups=[f"Basis {basis}" for basis in bases],
    )


def _enough_shots(study: Study, scored: Rows) -> Table:
    most = max(scored.having("shots").column("shots"), default=0)
    rows = []
    for dataset in scored.distinct("dataset"):
        for model in scored.where(dataset=dataset).distinct("model"):
            exact = scored.where(dataset=dataset, model=model, sweep="exact")
            enough = exact[0]["enough_shots"]
            rows.append(
                (
                    model_cell(study, dataset, model),
                    exact[0]["ansatz"],
                    dataset,
                    percent(_mean(exact, "accuracy")),
                    percent(study.score(dataset, model).get("commonest")),
                    number(enough) if enough else f"more than {most:,.0f}",
                )
            )
    header = ["Model", "Ansatz", "Test set", "Exact accuracy", "Commonest answer", "Shots needed"]
    caption = "The fewest from which on accuracy (in per cent) stays within one point of exact."
    return Table("Shots that are enough", caption, header, rows, words=(0, 1, 2))


def _by_shots(rows: Rows) -> tuple[str, dict[str, Rows]]:
    counts = sorted(rows.having("shots").distinct("shots"))
    steps = {number(shots): rows.where(shots=shots) for shots in counts}
    return "shots", steps | {"exact": rows.where(sweep="exact")}


def _by_error(rows: Rows) -> tuple[str, dict[str, Rows]]:
    noisy = rows.where(sweep="error")
    rate = next((name for name in RATES if noisy[0][name]), "two_qubit_error")
    values = sorted(noisy.distinct(rate))
    steps = {f"{100 * value:g}%": noisy.where(**{rate: value}) for value in values}
    return RATES[rate], {"none": rows.where(sweep="exact")} | steps


SWEEPS = {"shots": _by_shots, "error": _by_error}


def _sweep(study: Study, rows: Rows, sweep: str, metric: str) -> Plot:
    dataset, models = rows[0]["dataset"], rows.distinct("model")
    title, steps = SWEEPS[sweep](rows)
    x, positions = named_axis(list(steps), title, tickangle=-45), list(range(len(steps)))
    plot = Plot.of(f"{metric} against {sweep}", x, percent_axis(metric), 270)
    for model in models:
        key = model_key(study, dataset, model)
        means = [_mean(step.where(model=model), metric) for step in steps.values()]
        hover = [f"{key.name}: {percent(mean)}%" for mean in means]
        plot.points(key, positions, means, hover, mode="lines+markers", marker={"size": 6})
    for twin in filter(None, map(study.twin, models)):
        plot.rule(twin_key(study, twin), "y", study.score(dataset, twin, metric).get("mean"))
    plot.rule(COMMONEST, "y", study.score(dataset, models[0], metric).get("commonest"))
    return plot


def _mean(rows: Rows, metric: str) -> float | None:
    """Over seeds, which hardware.csv lists one by one."""
    values = rows.having(metric).column(metric)
    return round(fmean(values), 6) if values else None


def _proportions(rows: Rows) -> str:
    noisy = rows.where(sweep="error")
    if not noisy:
        return ""
    rates = ", ".join(f"{100 * noisy[-1][name]:g}% {words}" for name, words in RATES.items())
    return f" The three rates rise together, up to {rates}."
