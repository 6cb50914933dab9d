"""What the report of a paper's study says, against the tables that it was made from."""

import pytest

from qhead.report.page import SECTIONS
from qhead.report.sections.plus import credit
from qhead.stats.wording import headline


def mean(report, dataset, model, metric="accuracy", column="mean"):
    means = report.table("means").set_index(["dataset", "model", "metric"])
    return means.loc[(dataset, model, metric), column]


def lines(plot):
    """Where the plot's straight lines stand, by their dashes."""
    return [
        (shape["line"].get("dash"), shape["x0" if shape.get("yref") == "paper" else "y0"])
        for shape in plot["layout"].get("shapes", ())
    ]


def test_every_section_appears_in_order(paraphrase):
    further = ("depth", "ranking", "widths")  # test_further_studies.py has these
    own = [title for title, make in SECTIONS.items() if not make.__module__.endswith(further)]
    assert list(paraphrase.sections) == own


def test_the_first_screen_answers_the_question(paraphrase):
    screen, comparisons = paraphrase.first_screen, paraphrase.table("comparisons")
    assert headline(comparisons.to_dict("records")) in screen.text
    assert f"{mean(paraphrase, 'qqp_large', 'quantum', column='commonest'):.2%}" in screen.text
    assert "depart from the paper" in screen.all("aside")[0].text
    assert "model-labelled" not in screen.text

    (other,) = comparisons.query(
        "dataset == 'mrpc' and metric == 'accuracy' and against == 'no_circuit'"
    ).itertuples()
    assert f"(verdicts after Holm): mrpc {100 * other.difference:+z.2f} (" in screen.text

    own = "dataset == 'qqp_large' and metric == 'accuracy' and model == 'quantum'"
    controls = comparisons.query(f"{own} and family in ('primary', 'controls')")
    (plot,) = screen.plots
    shown = list(screen.rows.items())[1:-1]
    assert len(shown) == 3
    for row, (name, cells), trace in zip(controls.itertuples(), shown, plot["data"], strict=False):
        assert name.startswith(row.against) and cells[-1] == row.verdict
        assert (
            cells[1]
            == f"{100 * row.difference:+z.2f} {100 * row.low:+.2f} to {100 * row.high:+.2f}"
        )
        (centre,), reach = trace["x"], trace["error_x"]
        drawn = [centre - reach["arrayminus"][0], centre + reach["array"][0]]
        assert drawn == pytest.approx([100 * row.low, 100 * row.high])
    band = plot["layout"]["shapes"][0]
    assert (band["x0"], band["x1"]) == (-1, 1)


def test_ours_stands_beside_the_papers(paraphrase):
    rows = paraphrase.page.figure("Ours and the paper's on qqp").rows
    assert rows["quantum"][0].startswith(f"{100 * mean(paraphrase, 'qqp', 'quantum'):.2f} ±")
    assert rows["quantum"][1] == "75.53 ± 0.75"
    assert rows["distilbert_4bit ours is one seed"][:2] == ["81.25", "68.40"]
    assert rows["lstm not run here"][0] == "\N{EN DASH}"


def test_the_ledger_gives_each_verdict(paraphrase):
    rows, claims = paraphrase.page.figure("The ledger").rows, paraphrase.table("claims")
    assert [cells[1] for cells in rows.values()] == claims["verdict"].tolist()
    assert rows["1"][2] == claims["paper"][0]
    assert rows["5"][3].startswith(f"{100 * claims['ours'][4]:+.2f} points 95% interval")


def test_bars_end_at_the_mean(paraphrase):
    plot = paraphrase.page.figure("Accuracy.").plots[0]
    ends = [bar["base"] + bar["x"][0] for bar in plot["data"] if bar["type"] == "bar"]
    expected = paraphrase.table("means").query("dataset == 'mrpc' and metric == 'accuracy'")
    assert ends == pytest.approx(expected["mean"].tolist())


def test_every_score_has_the_commonest_answer_beside_it(paraphrase):
    plots = [
        plot
        for plot in paraphrase.page.plots
        if any(
            plot["layout"].get(axis, {}).get("tickformat") == "~%" for axis in ("xaxis", "yaxis")
        )
    ]
    assert len(plots) > 20
    floors = set(paraphrase.table("means")["commonest"])
    for plot in plots:
        dashed = {at for dash, at in lines(plot) if dash == "dash"}
        assert dashed & floors or "commonest answer" in plot["layout"]["yaxis"]["ticktext"]
    for table in paraphrase.page.all("figure", "table"):
        if "accuracy" in table.all("table")[0].text.lower() and "A point for" not in table.text:
            assert "commonest answer" in table.text.lower() or "Measurement" in table.text


def test_paws_recall_never_appears_without_specificity(paraphrase):
    texts = [f"{figure.text} {figure.plots}".lower() for figure in paraphrase.page.all("figure")]
    with_recall = [text for text in texts if "paws" in text and "recall" in text]
    assert len(with_recall) >= 5
    assert all("specificity" in text for text in with_recall)


def test_models_are_marked(paraphrase):
    table = paraphrase.page.figure("Scores on paws_test")
    marked = [name for name in table.rows if name.endswith(("†", "‡"))]
    assert marked == ["quantum_plus †", "no_circuit_plus †", "majority ‡"]
    assert "† PAWS-informed" in table.text and "‡ At least one run" in table.text


def test_a_gain_that_the_twin_shares_goes_to_the_features(paraphrase):
    rows = paraphrase.page.figure("What quantum_plus gains").rows
    assert "credited to the features" in rows["qqp_large accuracy"][-1]
    assert rows["qqp_large accuracy"][4].startswith("+")
    assert "paws_test AUROC" in rows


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
    circuit = against_twin and {"verdict": against_twin, "against_mean": twin}
    loss = {"verdict": against_plus, "model_mean": 0.75, "against_mean": 0.82}
    assert words in credit(loss, circuit)


def test_total_parameters_include_the_encoder(paraphrase):
    trained, total = paraphrase.page.figure("Accuracy against parameters").plots[2:]
    for plot, head in ((trained, 2000), (total, 1_002_000)):
        named = {trace["text"][0]: trace["x"][0] for trace in plot["data"] if "text" in trace}
        assert (named["quantum"], named["distilbert_4bit"]) == (head, 67_000_000)
    alone = paraphrase.page.figure("Time for a prediction").plots[0]
    assert [bar["x"] for bar in alone["data"]] == [[7], [90]]


def test_noise_is_averaged_over_seeds_beside_the_twin(paraphrase):
    shots, errors = paraphrase.page.figure("Shots and noise on qqp").plots
    assert shots["layout"]["xaxis"]["ticktext"] == ["32", "1,024", "exact"]
    assert shots["data"][0]["y"] == [0.65, 0.55, 0.75]
    assert errors["layout"]["xaxis"]["ticktext"] == ["none", "2%"]
    assert errors["data"][0]["y"] == [0.75, 0.45]
    assert ("solid", mean(paraphrase, "qqp", "no_circuit")) in lines(errors)
    enough = paraphrase.page.figure("Shots that are enough").all("tbody")[0].all("tr")
    assert [row.all("td")[-1].text for row in enough] == ["1,024", "more than 1,024"]


def test_the_heat_map_points_at_the_better_model(paraphrase):
    plot = paraphrase.page.figure("Pairwise significance").plots[2]
    names, marks = plot["layout"]["yaxis"]["ticktext"], plot["data"][0]["text"]
    strong, weak = names.index("quantum_plus †"), names.index("mlp")
    assert (marks[strong][weak], marks[weak][strong], marks[0][1]) == ("▲", "▼", "")


def test_the_data_section_counts_rows_and_quotes_none(paraphrase):
    section = paraphrase.sections["Data"]
    assert section.figure("Sizes and balance of mrpc").rows["yes"][0] == "20 (33.3%)"
    assert "17 were cut short" in section.text
    cells = paraphrase.table("confusion").query("dataset == 'mrpc' and model == 'quantum'")
    (plot,) = section.figure("Confusion matrix of quantum on mrpc").plots
    shown = [float(cell) for row in plot["data"][0]["text"] for cell in row]
    assert shown == pytest.approx(cells["rows"].tolist(), abs=0.05)
    assert "text 1 0" not in paraphrase.path.read_text(encoding="utf-8")


def test_the_stage_prints_a_table_the_headline_and_the_path(paraphrase):
    printed = paraphrase.printed.splitlines()
    scores = [
        f"{100 * mean(paraphrase, 'qqp_large', 'quantum', *key):.2f}"
        for key in (("accuracy",), ("accuracy", "low"), ("accuracy", "high"), ("f1",))
    ]
    assert ["quantum", "2,000", *scores[:2], "to", *scores[2:]] in map(str.split, printed)
    assert ["commonest", "answer", "66.67", "0.00"] in map(str.split, printed)
    assert headline(paraphrase.table("comparisons").to_dict("records")) in printed
    assert printed[-1] == f"Report: {paraphrase.path.resolve()}"
