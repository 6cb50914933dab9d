"""What the README and the manual say, against the files that they speak of."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import qhead
from studies import ROOT

PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]


def table(page, heading):
    """The cells of each row of the table whose header starts with `heading`."""
    text = (ROOT / page).read_text()
    lines = text[text.index(f"| {heading}") :].split("\n\n")[0].splitlines()[2:]
    assert lines
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


def metrics(name, *keys, study="."):
    return pd.read_csv(ROOT / study / f"metrics/{name}.csv").set_index(list(keys)).sort_index()


def means(study="."):
    return 100 * metrics("means", "dataset", "model", "metric", study=study)["mean"]


def test_the_readmes_headline():
    scores, sizes = means(), metrics("models", "dataset", "model")["parameters"]
    leads = metrics("comparisons", "dataset", "metric", "model", "against")
    for model, _, size, accuracy, interval, verdict in table("README.md", "Model | What it is"):
        assert size == f"{sizes['qqp', model]:,}"
        assert accuracy == f"{scores['qqp_large', model, 'accuracy']:.2f}"
        if model != "quantum":
            lead = leads.loc["qqp_large", "accuracy", "quantum", model]
            assert (
                interval == f"{100 * lead.corrected_low:+.2f} to {100 * lead.corrected_high:+.2f}"
            )
            assert verdict == lead.verdict


def test_the_readmes_picture_is_the_reports():
    picture = (ROOT / "docs/verdict.svg").read_text().strip()
    assert picture in (ROOT / "report/index.html").read_text()


def test_the_readmes_speeds():
    simulator, study, layer = (
        json.loads((ROOT / f"benchmarks/results/{name}.json").read_text())
        for name in ("simulator", "study", "torch_layer")
    )
    text = (ROOT / "README.md").read_text()
    said = re.findall(r"(\d+) times|take (\d+)", text[text.index("## Speed") :].split("```")[0])
    measured = [simulator["shapes"]["paper"]["training"]["speedup"]]
    measured += [study["from_nothing"] / 60, study["benchmark"]["seconds"] / 60]
    measured += [case["gain"] for case in layer["cases"]]
    assert [int("".join(figure)) for figure in said] == list(map(round, measured))


def test_study_1():
    scores = means()
    for model, mrpc, _, qqp, _, large in table("docs/findings.md", "Model | MRPC accuracy"):
        for dataset, cell in (("mrpc", mrpc), ("qqp", qqp)):
            assert cell == " / ".join(
                f"{scores[dataset, model, m]:.2f}" for m in ("accuracy", "f1")
            )
        assert large == f"{scores['qqp_large', model, 'accuracy']:.2f}"
    verdicts = [row[1] for row in table("docs/findings.md", "The paper's claim")]
    assert verdicts == metrics("claims", "claim")["verdict"].tolist()


def test_the_depth_study():
    scores = means("studies/depth")
    models = ("depth_1", "depth_2", "depth_4", "quantum", "depth_8", "no_circuit")
    rows = table("docs/findings.md", "Training pairs")
    for dataset, (_, *cells) in zip(("qqp_1000", "qqp_3668", "qqp"), rows, strict=True):
        assert cells == [f"{scores[f'{dataset}/qqp_large', m, 'accuracy']:.2f}" for m in models]


def test_study_2():
    models = ("quantum_10", "no_circuit", "linear", "mlp", "majority")
    for name, *cells, _ in table("docs/findings.md", "Corpus"):
        corpus, *is_full_length = name.lower().replace("-", "").split(",")
        scores = means("studies/classification" + "/full_length" * len(is_full_length))
        assert cells == [f"{scores[corpus, model, 'accuracy']:.1f}" for model in models]


def test_yelps_other_assumptions():
    scores = means("studies/classification/yelp")
    for name, *cells in table("docs/findings.md", "Three-star"):
        own = scores[f"three_{name.split(',')[0].lower()}"]
        models = ("weighted", "unweighted", "majority")
        assert cells == [f"{own[m, 'accuracy']:.1f} / {own[m, 'weighted_f1']:.1f}" for m in models]


def test_the_tables_with_a_known_truth():
    trials = json.loads((ROOT / "benchmarks/results/verdicts.json").read_text())["trials"]
    for name, *_, better, circuit, best in table("docs/findings.md", "Table | Its labels"):
        own = pd.DataFrame(trial for trial in trials if trial["table"] == name)
        assert (len(own), (own["verdict"] == "better").sum()) == (20, int(better))
        expected = 100 * own[["circuit", "best_accuracy"]].mean()
        assert [float(circuit), float(best)] == pytest.approx(expected.tolist(), abs=0.051)


def test_study_3():
    study = "studies/benchmark"
    ranking, theirs = (
        metrics("overall", "model", study=study),
        metrics("paper", "model", study=study),
    )
    rows = table("docs/findings.md", "Model | Ours")
    assert [row[0] for row in rows] == ranking.sort_values(["rank", "model"]).index.tolist()
    for model, ours, published, lead in rows:
        own = ranking.loc[model]
        assert ours == f"{100 * own['mean']:.1f}"
        assert published == f"{100 * theirs['value'][model].mean():.1f}"
        if lead:
            figures = 100 * own[["difference", "lead_low", "lead_high"]]
            assert lead == "{:+.1f} ({:+.1f} to {:+.1f})".format(*figures)
    verdicts = [row[1] for row in table("docs/findings.md", "The benchmark's claim")]
    assert verdicts == metrics("claims", "claim", study=study)["verdict"].tolist()


@pytest.mark.parametrize(
    "folder", sorted(ROOT.glob("models/*/*")), ids=lambda path: path.parent.name
)
def test_a_kept_model_predicts_from_the_clone(folder):
    same = "The company said that its profit rose by 5% in the first quarter."
    pairs = [(same, same), (same, "How do I boil an egg?")]
    assert np.diff(qhead.load(folder).predict(pairs).iloc[:, -1]) < -0.3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else []
        slugs = [re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings]
        assert not anchor or anchor in slugs, f"{target}#{anchor}"
