from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from sklearn.metrics import f1_score

from further_studies import corpora, params_of, write_times, write_training_scores
from qhead.base.errors import QheadError
from qhead.base.files import write_json
from qhead.stats.scores import Scored
from qhead_papers.classification.widths import read_times
from simulated_study import pairs, run_stage, table, write_study

pytestmark = pytest.mark.filterwarnings("error")

PARAMS = params_of("classification")
PARAMS["rivals"] = {name: own for name, own in PARAMS["rivals"].items() if "of" not in own}


@pytest.fixture(autouse=True)
def two_folders_deep(in_a_scratch_study, monkeypatch):
    Path("studies/second").mkdir(parents=True)
    monkeypatch.chdir("studies/second")


def verdicts():
    run_stage("stats")
    return table("claims")["verdict"].tolist()


def test_claims_that_hold_are_supported_and_every_split_is_scored():
    datasets = corpora()
    write_study(datasets, lambda model, _: 1.5 if "quantum" in model else 1, noise=0.05, **PARAMS)
    write_training_scores()
    write_times(lambda qubits: 2 + qubits)
    assert verdicts() == ["supported"] * 3
    assert table("claims")["ours"][2] == 3

    splits = table("splits").query("dataset == 'spam' and model == 'mlp' and metric == 'macro_f1'")
    labels = datasets["spam"].rows.query("split == 'validation'")["label"]
    answers = [load_file(f"data/runs/mlp/{n}/spam/probabilities.safetensors") for n in range(3)]
    scores = [f1_score(labels, own["validation"].argmax(1), average="macro") for own in answers]
    assert splits["split"].tolist() == ["train", "validation", "test"]
    assert splits["mean"].tolist()[:2] == pytest.approx([0.91, np.mean(scores)], abs=1e-6)


def test_claims_that_fail_are_refuted_at_the_width_that_validation_chose():
    datasets = corpora(600)
    write_study(datasets, lambda model, _: 0.3 if model == "quantum_3" else 2, **PARAMS)
    right = np.eye(2, dtype=np.float32)[datasets["sst2"].rows.query("split == 'validation'").label]
    for seed in range(3):
        path = f"data/runs/quantum_3/{seed}/sst2/probabilities.safetensors"
        save_file(load_file(path) | {"validation": right}, path)
    write_times(lambda qubits: 20 - qubits)
    assert verdicts() == ["not supported"] * 3
    first, second, _ = table("claims").itertuples()
    assert (first.dataset, first.measure) == ("sst2", "weighted F1, quantum_3 minus linear")
    assert first.level == 0.995 and "quantum_3" in second.measure
    chosen = table("widths").query("chosen")
    assert len(chosen) == 5 and chosen.query("qubits == 3")["dataset"].tolist() == ["sst2"]


def test_another_circuit_and_no_benchmark_leave_the_claims_untested():
    write_study({"imdb": pairs()}, study={"paper": "classification"})
    assert verdicts() == ["not tested"] * 3
    assert table("claims")["ours"].isna().all()


def test_a_damaged_benchmark_is_named():
    write_json(Path("times.json"), {"training": [{"dataset": "yelp"}]})
    with pytest.raises(QheadError, match=r"times\.json"):
        read_times(Path("times.json"))


@pytest.mark.parametrize("classes", [2, 3])
def test_the_influence_on_weighted_f1_is_its_slope_in_a_rows_weight(classes):
    random = np.random.default_rng(classes)
    labels, answers = random.integers(classes, size=12), random.random((12, classes))

    def f1(weights):
        return f1_score(labels, answers.argmax(1), average="weighted", sample_weight=weights)

    slopes = [(f1(1 + 1e-6 * row) - f1(None)) / 1e-6 for row in np.eye(12)]
    assert Scored(labels, answers).influence("weighted_f1") == pytest.approx(slopes, abs=1e-5)
