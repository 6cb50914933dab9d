import pytest

from further_studies import corpora, nested_sizes, params_of, write_times, write_training_scores
from qhead.stats.wording import points
from reports import Report
from simulated_study import run_stage


def test_the_depth_study(tmp_path):
    def skill(model, dataset):
        return 3 if (model, dataset) == ("depth_2", "qqp_1000") else 1.5

    params = params_of("depth")
    for rival in params["rivals"].values():  # narrow, so that gradients are quick
        if rival["kind"] == "hybrid":
            rival["circuit"] = rival.get("circuit", {}) | {"qubits": 3}
    report = Report(
        tmp_path, nested_sizes(600), lambda: run_stage("gradients"), skill=skill, **params
    )

    depth = report.sections["Depth and training size"]
    assert "On 20 training rows, depth matters: against quantum, depth_2 is better." in depth.text
    assert "On 80 training rows, depth matters" not in depth.text
    assert "quantum_fast" not in str(depth.plots)
    assert len(depth.figure("Accuracy by depth and training size").plots) == 3
    (change,) = report.table("depth_by_size").query("verdict == 'better'")["difference"]
    assert points(change) in depth.figure("Whether the best depth").text

    ranking = report.sections["Learning rate and class balance"]
    assert [len(body.all("tr")) for body in ranking.all("tbody")] == [12, 12]
    uniform, _ = report.sections["Gradients"].plots
    drawn = [value for trace in uniform["data"] for value in trace["y"]]
    measured = report.table("gradient_variance").query("start == 'uniform'")["mean"]
    assert drawn == pytest.approx(measured.tolist())
    assert not {"Shots and noise", "Cost on a device", "Qubits", "Depth"} & report.sections.keys()


@pytest.mark.parametrize("timed", [True, False])
def test_study_2(tmp_path, timed):
    def prepare():
        write_training_scores()
        if timed:
            write_times(lambda qubits: qubits / 4)

    folder = tmp_path / "studies/second"
    folder.mkdir(parents=True)
    datasets = {name: rows for name, rows in corpora(100).items() if name in ("spam", "yelp")}
    report = Report(folder, datasets, prepare, **params_of("classification"))

    beside, qubits = report.sections["Ours beside the paper's tables"], report.sections["Qubits"]
    assert "Ours beside the paper's" not in report.sections
    _, ours, _, theirs, others = beside.figure("Accuracy").rows["spam"]
    chosen = report.table("widths").query("chosen and dataset == 'spam'")["model"].item()
    assert ours.endswith(chosen) and theirs == "96.00 ± 3.00"
    assert others == "lambeq 93, hybrid QBERT 97" and "not rerun" in beside.text
    model, train, *_, theirs_train, theirs_validation = beside.figure("Weighted F1").rows["yelp"]
    assert (model, train) == ("mlp", "91.00 ± 1.00")
    assert (theirs_train, theirs_validation) == ("78.00", "75.00")

    assert len(qubits.figure("Accuracy against qubits").plots) == 2
    if timed:
        assert qubits.figure("The two costs").rows["yelp"] == ["321", "2.5", "8,612"]
    else:
        assert "has not been run" in qubits.text
