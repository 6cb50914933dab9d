from contextlib import nullcontext
from pathlib import Path

import pytest

from qhead.base.files import write_csv
from qhead.base.papers import paper_part
from qhead.base.settings import read_settings
from qhead.stats.claims.evidence import Untestable
from qhead.stats.claims.parts import about, ahead
from qhead.tables.fingerprint import splits_fingerprint
from qhead_papers.paraphrase import paper
from simulated_study import SPLITS, STAGES, pairs, run_stage, table, write_study

RIVALS = {
    "separable": {"kind": "separable"},
    **{
        name: {"kind": "hybrid", "circuit": circuit.model_dump()}
        for name, circuit in paper.CIRCUITS.items()
        if name != "quantum"
    },
    **{name: {"kind": name.removeprefix("deep_")} for name in paper.BASELINES},
}
DATASETS = {
    "mrpc": pairs({**SPLITS, "test": 1500}),
    "qqp": pairs({**SPLITS, "qqp_large": 1500, "paws": 100, "paws_test": 1000}),
}


def as_the_paper_says(model, dataset):
    if model == "quantum_v1":
        return 3 if dataset == "mrpc" else 0
    return 2.5 if model.startswith("quantum") and dataset == "qqp" else 1.2


def the_opposite(model, dataset):
    return 3.5 - as_the_paper_says(model, dataset)


def write_references(accuracy, splits=None):
    rest = {"seed": 0, "parameters": 10**7, "total_parameters": 10**7, "bytes_on_disk": 1}
    scores = dict.fromkeys(("accuracy", "f1", "validation_accuracy", "validation_f1"), accuracy)
    rows = [
        {"model": model, "dataset": name, "splits": splits or splits_fingerprint(DATASETS[name])}
        for model, name in (("bert_base", "mrpc"), ("distilbert_4bit", "qqp"))
    ]
    write_csv(Path("references.csv"), [row | rest | scores for row in rows])


def write_depths(*depths):
    circuit = {"ansatz": "hardware_efficient_ry", "layers": 3, "qubits": 10}
    rows = [circuit | {"basis": f"basis {depth}", "depth": depth} for depth in depths]
    write_csv(Path("data/measures/transpiled.csv"), rows)


def judge(skill=as_the_paper_says, datasets=DATASETS, **params):
    params = {"study": {"paper": "paraphrase"}, "rivals": RIVALS, "rules": [], **params}
    write_study(datasets, skill, **params)
    run_stage("stats")
    return table("claims").set_index("claim")


def test_claims_are_supported_where_they_hold():
    write_references(0.7)
    write_depths(40, 62)
    claims = judge()
    assert set(claims["verdict"].drop(2)) == {"supported"}
    assert (claims["low"].drop(2) <= claims["ours"].drop(2)).all()
    assert claims["paper"][1] == "0.99 points ahead" and claims["dataset"][1] == "qqp_large"
    assert "specificity" in claims["reason"][6] and "Across 4 circuits" in claims["reason"][5]
    assert all("rests on one seed" in claims["reason"][claim] for claim in (3, 7))
    assert table("references")["model"].tolist() == ["bert_base", "distilbert_4bit"]
    assert "5,000 and 10.0 times" in claims["reason"][7]

    # Every F1 is higher, but three seeds cannot show a smaller spread.
    parts = table("claim_parts").query("claim == 2")
    assert parts["verdict"].tolist() == ["supported"] * 7 + ["inconclusive"] * 2
    assert parts["level"].iloc[0] == pytest.approx(1 - 0.05 / 7)
    assert claims["verdict"][2] == "inconclusive"


def test_claims_are_refuted_where_they_fail():
    write_references(0.95)
    write_depths(62, 90)
    assert judge(the_opposite)["verdict"].tolist() == ["not supported"] * 8


def test_the_papers_figures_never_stand_in_for_missing_runs():
    write_references(0.7, splits="of another study")
    claims = judge()
    assert claims["verdict"][[3, 7, 8]].tolist() == ["inconclusive", "not tested", "not tested"]
    assert "Not tested: bert_base was not run" in claims["reason"][3]
    assert claims["ours"][[7, 8]].isna().all()


def test_a_changed_model_is_not_the_papers():
    claims = judge(model={"layers": 2})
    assert set(claims["verdict"][[1, 2, 4, 5, 6, 7]]) == {"not tested"}
    assert claims["reason"][1] == "Not tested: quantum has layers 2, where the paper has 6."
    assert claims["ours"].notna().tolist() == [claim == 3 for claim in range(1, 9)]


@pytest.mark.parametrize(
    ("block", "change", "dataset", "named"),
    [
        ("encoder", {"name": "other"}, "mrpc", "encoder.name is other"),
        ("train", {"learning_rate": [0.001, 0.01]}, "qqp", "train.learning_rate"),
        ("train", {"class_weighted": True}, "qqp", "train.class_weighted is True"),
        ("train", {"batch_size": 32}, "mrpc", "train.batch_size is 32"),
        ("train", {"batch_size": 32}, "qqp", None),
        ("data", {"qqp": {"corpus": "qqp"}}, "qqp", "data.qqp.test is not set"),
        ("data", {"qqp": {"corpus": "qqp"}}, "mrpc", None),
        ("data", {"mrpc": {"corpus": "mrpc", "split_seed": 4, "balanced": False}}, "mrpc", None),
    ],
)
def test_only_a_change_that_reaches_a_data_set_departs_there(block, change, dataset, named):
    params = paper.PROTOCOL.params | {block: paper.PROTOCOL.params[block] | change}
    with pytest.raises(Untestable, match=named) if named else nullcontext():
        paper.PROTOCOL.require(params, dataset)


@pytest.mark.parametrize("folder", [".", "studies/classification"])
def test_the_published_studies_follow_their_protocols(folder):
    params = read_settings(STAGES.parent / folder / "params.yaml", dict)
    protocol = paper_part(params["study"]["paper"], "paper").PROTOCOL
    assert params["data"].keys() == protocol.params["data"].keys()
    for dataset in params["data"]:
        protocol.require(params, dataset)


def test_other_training_leaves_the_claims_untested():
    write_depths(40)
    claims = judge(train=paper.PROTOCOL.params["train"] | {"epochs": 5}, rivals={})
    assert claims["verdict"].tolist() == ["not tested"] * 7 + ["supported"]
    assert "train.epochs is 5, where the paper's protocol has 50" in claims["reason"][1]


def test_other_data_tests_nothing():
    claims = judge(datasets={"toy": pairs()}, rivals={})
    assert claims["verdict"].tolist() == ["not tested"] * 8


def test_how_a_circuit_is_simulated_is_no_departure():
    claims = judge(
        model={"gradient": "parameter_shift"}, rivals={"separable": {"kind": "separable"}}
    )
    assert claims["verdict"][[1, 5]].tolist() == ["not tested", "supported"]


@pytest.mark.parametrize(
    ("rule", "bounds", "expected"),
    [
        (ahead(0.01), (-0.005, 0.008), "not supported"),
        (ahead(0.01), (-0.005, 0.02), "inconclusive"),
        (ahead(0.01, claimed=0.004), (-0.005, 0.008), "inconclusive"),
        (ahead(0.01, claimed=0.004), (-0.005, 0.003), "not supported"),
        (ahead(0.01, claimed=0.05), (-0.005, 0.02), "inconclusive"),
        (ahead(0.01, claimed=-0.01), (-0.005, 0.008), "not supported"),
        (about(0.08, 0.01), (0.01, 0.05), "not supported"),
        (about(0.08, 0.01), (0.01, 0.09), "inconclusive"),
        (about(0.08, 0.01), (-0.01, 0.17), "inconclusive"),
        (about(0.08, 0.01), (0.06, 0.09), "supported"),
    ],
)
def test_rules_near_their_edges(rule, bounds, expected):
    assert rule(sum(bounds) / 2, *bounds)[0] == expected


def test_the_papers_paws_figures_agree_with_each_other():
    for model in ("quantum", "mlp"):
        precision, recall, f1, specificity = (
            paper.FIGURES["paws", model, metric].value
            for metric in ("precision", "recall", "f1", "specificity")
        )
        assert 2 / (1 / precision + 1 / recall) == pytest.approx(f1, abs=1e-4)
        found, false_alarms = 451 * recall, 549 * (1 - specificity)
        assert found / (found + false_alarms) == pytest.approx(precision, abs=1e-3)
