from pathlib import Path

import pytest
import yaml

from qhead.base.errors import QheadError
from qhead.base.settings import read_settings
from qhead.study.designs import resolve
from qhead.study.params import Params
from qhead.study.tracking import require_tracked

ROOT = Path(__file__).parents[2]


@pytest.fixture
def changed(tmp_path):
    """Study 1's parameters, read back after one dotted key is set."""

    def read(key, value):
        document = block = yaml.safe_load((ROOT / "params.yaml").read_text())
        *parents, last = key.split(".")
        for parent in parents:
            block = block[parent]
        block[last] = value
        (tmp_path / "params.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
        return read_settings(tmp_path / "params.yaml", Params)

    return read


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("model.layer", 2, "model: unknown key layer. Did you mean layers"),
        ("trian", {}, "unknown key trian. Did you mean train"),
        ("model.layers", 0, "model.layers: Input should be greater than 0"),
        ("model.ansatz", "hardware_eficient", "Did you mean hardware_efficient"),
        ("model.qubits", 45, "45 qubits.*iB"),
        ("train.learning_rate", "fast", "train.learning_rate: .*got 'fast'"),
        ("train.batch_size", 1, "train.batch_size: Input should be greater"),
        ("train.batch_size", {"mrpc": 8}, "train.batch_size: give one for qqp"),
        ("seeds", [], "seeds: List should have at least 1"),
        ("seeds", [1, 1], "seeds: 1 occurs twice"),
        ("rules", ["logistc"], "rules.0: unknown value logistc. Did you mean logistic"),
        ("rivals.quantum", {"kind": "mlp"}, "quantum occurs twice"),
        ("rivals.My model", {"kind": "mlp"}, "rivals.My model: String should match"),
        ("rivals.mlp.kind", "mpl", "rivals.mlp.kind: unknown value mpl"),
        ("rivals.gru.hidden", [4], "rivals.gru: hidden has no effect"),
        ("rivals.frozen.of", "mlp", "rivals.frozen.of: mlp is not available"),
        ("rivals.mlp.datasets", ["qpp"], "rivals.mlp.datasets: qpp .* Did you mean qqp"),
        ("rivals.mlp.features", "raw", "rivals.mlp.features: raw is not available"),
    ],
)
def test_a_fault_is_named_with_its_key(changed, key, value, message):
    with pytest.raises(QheadError, match=f"params.yaml: .*{message}"):
        changed(key, value)


def test_a_number_as_dvc_writes_it_is_a_number(changed):
    assert changed("train.learning_rate", "1e-06").train.learning_rate == 0.000001


@pytest.mark.parametrize(
    ("text", "message"), [("seeds: [0]\nmodel: {qubits: 2\n", "line 2"), ("", "holds no settings")]
)
def test_broken_yaml_is_reported(tmp_path, text, message):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(QheadError, match=message):
        read_settings(tmp_path / "params.yaml", Params)


@pytest.mark.parametrize(
    ("key", "value", "affected"),
    [
        ("model.layers", 2, {"quantum", "separable", "frozen"}),
        ("model.ansatz", "hardware_efficient", {"quantum", "separable", "frozen"}),
        ("model.qubits", 4, {"quantum", "separable", "frozen", "no_circuit"}),
        ("rivals.mlp.hidden", [8], {"mlp"}),
        ("stats.margin", 0.02, set()),
    ],
)
def test_a_change_reaches_only_the_designs_that_it_concerns(changed, key, value, affected):
    before = resolve(read_settings(ROOT / "params.yaml", Params))
    assert {model.name for model in resolve(changed(key, value)) if model not in before} == affected


def test_a_table_that_dvc_does_not_watch_is_refused(changed):
    params = changed("data.qqp", {"file": "mine.csv", "text": ["a", "b"], "label": "y"})
    with pytest.raises(QheadError, match=r"mine\.csv.*deps of the stage `download`"):
        require_tracked(params, ROOT / "dvc.yaml")


@pytest.mark.parametrize(
    ("source", "unwatched"),
    [
        ("import numpy", None),
        ("import blocks", "blocks.py"),
        ("from ideas import rings", "ideas/rings.py"),
    ],
)
def test_a_module_that_dvc_does_not_watch_is_refused(changed, tmp_path, source, unwatched):
    (tmp_path / "ideas").mkdir()
    files = {"my_circuits.py": source, "blocks.py": "", "ideas/rings.py": ""}
    for name, text in {**files, "dvc.yaml": (ROOT / "dvc.yaml").read_text()}.items():
        (tmp_path / name).write_text(text)
    params = changed("model.ansatz", "my_circuits:ladder")
    if unwatched is None:
        require_tracked(params, tmp_path / "dvc.yaml")
    else:
        with pytest.raises(QheadError, match=f"reads {unwatched}.*`plan`"):
            require_tracked(params, tmp_path / "dvc.yaml")
