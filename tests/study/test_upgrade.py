"""A study as 0.1.0 left it."""

import pytest

from qhead.base.errors import QheadError
from qhead.study.params import read_params
from qhead.study.tracking import require_tracked
from qhead.study.upgrade import upgrade_study

PARAMS = """\
study: {title: mine, paper: null}
seeds: [0, 1, 2]  # my comment
data:
  zebra: {file: inputs/z.csv, numeric: [a, 'NO'], label: y}
  ant: {file: inputs/a.csv, numeric: [a, b], label: y}
encoder: {name: sentence-transformers/all-MiniLM-L6-v2}
features: {pca: {components: 40}}
train: {learning_rate: 0.001, epochs: 50, patience: 10, batch_size: 32, class_weighted: false}
model: {qubits: 4, layers: 2, encoding: amplitude, gradient: parameter_shift, shots: 100}
rivals:
  other: {kind: hybrid, circuit: {ansatz: hardware_efficient}}
  plain: {kind: hybrid}
  twin_b: {kind: no_circuit}
  twin_a: {kind: no_circuit, learning_rate: 0.01}
rules: [majority, logistic]
stats: {margin: 0.01, alpha: 0.05}
hardware: {readout_error: 0.01}
"""


@pytest.fixture
def study(tmp_path):
    files = {"params.yaml": PARAMS, "dvc.yaml": "stages: {}\n", "stages/train.py": "# edited\n"}
    files |= {"fingerprints/corpora": "old\n", "data/runs/quantum/0/ant/model.json": "{}"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_it_means_what_it_meant(study):
    assert {"params.yaml", "pipeline"} <= set(upgrade_study(study))
    params = read_params(study / "params.yaml")
    require_tracked(params, study / "dvc.yaml")
    own = {one.name: one.candidates["ant"] for one in params.contenders()}
    (other,), (plain,) = own["other"], own["plain"]
    assert other.design.circuit.weight_shape == (6, 10, 2)
    assert (plain.design.circuit.start, plain.design.execution.shots) == ("zeros", None)
    assert plain.design.execution.gradient == "adjoint"
    stats = params.stats
    assert (stats.metric, stats.dataset, stats.twin) == ("accuracy", "zebra", "twin_b")


def test_nothing_of_the_users_is_lost(study):
    upgrade_study(study)
    assert "# my comment" in (study / "params.yaml").read_text()
    assert (study / "before-upgrade/1/params.yaml.old").read_text() == PARAMS
    assert (study / "before-upgrade/1/stages.old/train.py").read_text() == "# edited\n"
    assert (study / "data/runs/quantum/0/ant/model.json").is_file()


def test_a_second_upgrade_changes_nothing(study):
    upgrade_study(study)
    params = study / "params.yaml"
    params.write_text(params.read_text().replace("rivals:", "rivals:\n  new: {kind: hybrid}"))
    before = params.read_text()
    assert upgrade_study(study) == []
    assert params.read_text() == before


def test_a_newer_study_is_left_alone(study):
    (study / "fingerprints/format").write_text("3\n")
    with pytest.raises(QheadError, match="Update qhead"):
        upgrade_study(study)
    assert not (study / "before-upgrade").exists()
