"""What the reports of our own studies say, against the tables that they were made from."""

import re

import pytest

from qhead_papers.paraphrase.sections.plus import credit
from reports import ROOT, Report, drawn, params_of, simulate
from simulated_study import pairs


def test_the_library_names_no_paper_or_data_set():
    for path in (ROOT / "src/qhead/report").rglob("*.py"):
        assert not re.search("qqp|paws|mrpc|paraphrase|imdb", path.read_text(), re.IGNORECASE), path


def test_the_first_screen_names_the_small_winner_and_the_paper(paraphrase_report):
    screen = repr(paraphrase_report.answer)
    assert "loses to cosine, with 2 parameters" in screen and "Nausheen" in screen
    assert "900 held-out pairs of Quora questions" in screen


def test_each_verdict_follows_from_the_interval_beside_it(paraphrase_report):
    verdicts = set()
    for table in paraphrase_report.tables:
        for *_, interval, verdict in table.cells if "against each model" in table.title else ():
            low, high = map(float, interval.text.split(" to "))
            if not verdict.note and not {low, high} & {-1, 0, 1}:  # rounding hides their side
                alike = "equivalent" if low > -1 and high < 1 else "inconclusive"
                assert verdict.text == ("better" if low > 0 else "worse" if high < 0 else alike)
                verdicts.add(verdict.text)
    assert verdicts >= {"better", "worse", "inconclusive"}


def test_ours_stands_beside_the_papers(paraphrase, paraphrase_report):
    rows = paraphrase_report.table("Ours and the paper's on qqp")
    ours = 100 * paraphrase.score("qqp", "quantum")["mean"]
    assert re.fullmatch(rf"{ours:.2f} ± \S+ paper: 75.53 ± 0.75", rows["quantum"][0])
    assert rows["distilbert_4bit ours is one seed"][0] == "81.25 paper: 68.40"
    claims = paraphrase_report.table("The claims").values()
    assert [cells[0] for cells in claims] == paraphrase["claims"].column("verdict")


def test_paws_has_its_caveats(paraphrase_report):
    assert "quantum_plus PAWS-informed" in paraphrase_report.table("Scores on paws_test")
    for block in (*paraphrase_report.tables, *paraphrase_report.figures):
        if "paws" in block.title.lower() and "recall" in repr(block).lower():
            assert "specificity" in repr(block).lower()
    gains = paraphrase_report.table("What quantum_plus gains")["qqp_large accuracy"]
    assert "credited to the features" in gains[-1] and gains[4].startswith("+")


@pytest.mark.parametrize(
    ("against_plus", "against_twin", "twin", "words"),
    [
        ("inconclusive", "equivalent", 0.8, "No gain"),
        ("worse", None, None, "no twin"),
        ("worse", "equivalent", 0.8, "credited to the features"),
        ("worse", "inconclusive", 0.8, "is unsettled"),
        ("worse", "better", 0.8, "the circuit adds"),
        ("worse", "better", 0.7, "needs the circuit"),
        ("worse", "inconclusive", 0.76, "cannot tell"),
    ],
)
def test_credit(against_plus, against_twin, twin, words):
    circuit = {"verdict": against_twin, "against_mean": twin} if against_twin else {}
    loss = {"verdict": against_plus, "model_mean": 0.75, "against_mean": 0.82}
    assert words in credit(loss, circuit)


def test_total_parameters_include_the_encoder(paraphrase_report):
    for what, head in (("trained", 2000), ("all", 1_002_000)):
        plot = paraphrase_report.plot(f"Accuracy against {what} parameters on qqp")
        sizes = [drawn(plot, name)[0][0] for name in ("quantum", "distilbert_4bit")]
        assert sizes == [head, 67_000_000]


def test_noise_is_averaged_over_seeds_beside_the_twin(paraphrase, paraphrase_report):
    plot = paraphrase_report.plot("Accuracy against two-qubit error on qqp")
    assert plot.x.ticks == {0: "none", 1: "2%"} and drawn(plot, "quantum") == [(0, 0.75), (1, 0.67)]
    assert ("y", paraphrase.score("qqp", "no_circuit")["mean"]) in plot.rules.values()
    (table,) = (table for table in paraphrase_report.tables if table.title.startswith("Shots"))
    assert [row[2:] for row in table.rows] == [
        ["32", "74.00", "75.00"],
        ["more than were tried", "\N{EN DASH}", "75.00"],
    ]


def test_the_heat_map_points_at_the_better_model(paraphrase_report):
    plot = paraphrase_report.plot("Welch's test of accuracy on qqp")
    place = [name.split()[0] for name in plot.y].index
    assert (place("quantum"), place("quantum_plus")) in drawn(plot, "the row is ahead")
    behind = drawn(plot, "the row is behind")
    assert behind and {row for _, row in behind} == {place("mlp")}


def test_no_correlation_has_too_few_points(paraphrase, paraphrase_report):
    assert 3 in paraphrase["correlations"].column("points")
    for table in paraphrase_report.tables:
        assert "Points" not in table.header or all(int(row[3]) >= 5 for row in table.rows)


def test_the_page_is_small_and_quotes_no_text(paraphrase_report):
    page = paraphrase_report.html()
    assert len(page.encode()) < 700_000
    assert "text 1 0" not in page and str(ROOT) not in page and "17 were cut short" in page


def test_the_depth_study():
    def skill(model, dataset):
        return 3 if (model, dataset) == ("depth_2", "qqp_1000") else 1.5

    sizes = {"qqp": 80, "qqp_3668": 40, "qqp_1000": 20, "qqp_balanced": 80}
    datasets = {
        name: pairs({"validation": 50, "test": 600, "train": n}) for name, n in sizes.items()
    }
    shape = {"ansatz": "some", "encoding": "angle", "layers": 2, "start": "uniform", "draws": 9}
    variances = [shape | {"qubits": qubits, "mean": 0.5**qubits} for qubits in (2, 4)]
    report = Report(
        simulate(datasets, params_of("studies/depth"), skill, gradient_variance=variances)
    )
    finding, figure, *_ = report.sections["Depth and training size"]
    assert "On 20 training rows, depth matters: against quantum, depth_2 is better." in finding.text
    assert "On 80 training rows, depth matters" not in finding.text and len(figure.plots) == 3
    plot = report.plot("Variance of the gradient")
    assert drawn(plot, "some, angle, 2 layers") == [(2, 0.25), (4, 0.0625)]
    assert ">0.1</text>" in report.svg(plot)


def test_study_2():
    times = [
        {"dataset": "yelp", "qubits": qubits, "seconds": qubits / 4, "encoding_seconds": 321}
        for qubits in range(2, 11)
    ]
    params = params_of("studies/classification") | {"stats": {"dataset": "spam"}}
    study = simulate({"spam": pairs(), "yelp": pairs()}, params, training_times=times)
    report = Report(study)
    _, ours, _, theirs, others = report.table("Accuracy beside")["spam"]
    assert ours.endswith(study["widths"].first(chosen=True, dataset="spam")["model"])
    assert (theirs, others) == ("96.00 ± 3.00", "lambeq 93, hybrid QBERT 97")
    model, train, *_, theirs_train, theirs_validation = report.table("Weighted F1")["yelp"]
    assert (model, train, theirs_train, theirs_validation) == (
        "mlp",
        "91.00 ± 1.00",
        "78.00",
        "75.00",
    )
    assert report.table("The two costs")["yelp"] == ["321", "2.5", "8,612"]
    assert "only an excerpt" in report.words and "Shapiro" not in report.words
