from pathlib import Path

import pytest
import yaml

from qhead.base.errors import QheadError
from qhead.fitting.contender import Contender
from qhead.study.designs import DataFacts, Resolver
from qhead.study.lineup import Lineup
from qhead.study.params import Params, read_params
from qhead.study.scaffold import PIPELINE
from qhead.study.tracking import require_tracked

ROOT = Path(__file__).parents[2]


def designs(params):
    return {own.name: [one.design for one in own.candidates["qqp"]] for own in params.contenders()}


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
        params = read_params(tmp_path / "params.yaml")
        params.contenders()
        return params

    return read


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("model.layer", 2, "model: unknown key layer .*Did you mean layers"),
        ("trian", {}, "unknown key trian. Did you mean train"),
        ("model.layers", -1, "model.layers: Input should be greater"),
        ("model.ansatz", "hardware_eficient", "Did you mean hardware_efficient"),
        ("model.qubits", 45, "45 qubits.*iB"),
        ("train.learning_rate", "fast", "train.learning_rate: .*got 'fast'"),
        ("train.batch_size", 1, "train.batch_size: Input should be greater"),
        ("train.batch_size", {"mrpc": 8}, "train.batch_size: give one for qqp"),
        ("seeds", [], "seeds: List should have at least 1"),
        ("seeds", [1, 1], "seeds: 1 occurs twice"),
        ("seeds", ["0-4", 3], "seeds: 3 occurs twice"),
        ("seeds", ["9-0"], "seeds.0: 9-0: seeds run upwards"),
        ("seeds", ["0..9"], "neither a seed.*nor a range"),
        ("seeds", ["0-999999999"], "the limit is 10,000 seeds"),
        ("model.layers", [2, -1], "model.layers: Input should be greater"),
        ("model.layers", [], "model.layers: the list to search is empty"),
        ("model.layers", list(range(1, 3000)), "2,999 candidates, and the limit"),
        ("model.qubits", "columns", "model.qubits: give a number, or features"),
        ("model.qubits", "features/0", "model.qubits: give a number, or features"),
        ("model.kind", "svm", "model.kind: svm has no circuit"),
        ("rivals.frozen.hidden", [4], "rivals.frozen: unknown key hidden"),
        ("rivals.mlp.of", "quantum", "rivals.mlp: of has no effect"),
        ("rules", ["forest"], "rules.forest: forest depends on a seed"),
        ("stats.dataset", "qpp", "stats.dataset: qpp .* Did you mean qqp"),
        ("rules", ["logistc"], "rules.logistc.kind: unknown value logistc. Did you mean logistic"),
        ("rivals.quantum", {"kind": "mlp"}, "quantum occurs twice"),
        ("rivals.My model", {"kind": "mlp"}, "rivals.My model: String should match"),
        ("rivals.mlp.kind", "mpl", "rivals.mlp.kind: unknown value mpl"),
        ("rivals.gru.hidden", [4], "rivals.gru: unknown key hidden"),
        ("rivals.frozen.of", "mlp", "rivals.frozen.of: mlp is not available"),
        ("rivals.mlp.datasets", ["qpp"], "rivals.mlp.datasets: qpp .* Did you mean qqp"),
        ("rivals.mlp.features", "raw", "rivals.mlp.features: raw is not available"),
    ],
)
def test_a_fault_is_named_with_its_key(changed, key, value, message):
    with pytest.raises(QheadError, match=f"params.yaml: .*{message}"):
        changed(key, value)


def test_a_number_as_dvc_writes_it_is_a_number(changed):
    design = designs(changed("train.learning_rate", "1e-06"))["quantum"][0]
    assert design.train.learning_rate == 0.000001


@pytest.mark.parametrize(
    ("text", "message"), [("seeds: [0]\nmodel: {qubits: 2\n", "line 2"), ("", "holds no settings")]
)
def test_broken_yaml_is_reported(tmp_path, text, message):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(QheadError, match=message):
        read_params(tmp_path / "params.yaml")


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
    before, after = designs(read_params(ROOT / "params.yaml")), designs(changed(key, value))
    assert {name for name in after if after[name] != before[name]} == affected


def test_a_rival_circuit_takes_what_it_does_not_state_from_the_model(changed):
    rivals = {"other": {"kind": "hybrid", "circuit": {"ansatz": "hardware_efficient"}}}
    params = changed("rivals", rivals).model_dump(exclude_unset=True) | {
        "model": {"qubits": 4, "layers": 2, "dressed": True}
    }
    (other,) = designs(Params(**params))["other"]
    assert other.circuit.weight_shape == (2, 4, 2)
    assert other.options["dressed"]


def test_a_control_searches_only_what_it_keeps(changed):
    params = changed("model", {"qubits": 3, "layers": [1, 2], "learning_rate": [0.1, 0.01]})
    own = {one.name: one.candidates["qqp"] for one in params.contenders()}
    assert len(own["quantum"]) == len(own["frozen"]) == 4
    assert own["quantum"][-1].settings == "layers=2, learning_rate=0.01"
    assert [one.settings for one in own["no_circuit"]] == [
        "learning_rate=0.1",
        "learning_rate=0.01",
    ]


def test_fourier_features_follow_each_circuit_that_may_be_chosen(changed):
    params = changed("rivals", {"waves": {"kind": "fourier", "scaling": "angles", "C": 1}})
    model = {
        "kind": "circuit",
        "qubits": 3,
        "encoding": ["angle", "amplitude", "iqp"],
        "layers": [1, 2],
    }
    params = Params(**params.model_dump(exclude_unset=True) | {"model": model})
    own = params.contenders()[1].candidates["qqp"]
    assert [one.settings for one in own] == ["encoding=angle", "encoding=iqp"]


def test_an_estimators_list_is_one_value_where_its_default_is_one(changed):
    block = {"estimator": "MLPClassifier", "hidden_layer_sizes": [8, 4], "alpha": [0.1, 1.0]}
    params = changed("rivals.mlp", {"kind": "sklearn", "scaling": "standard", **block})
    assert [own.options["hidden_layer_sizes"] for own in designs(params)["mlp"]] == [[8, 4]] * 2


def test_a_control_that_cannot_exist_is_left_out_with_its_reason(changed):
    own = {one.name: one for one in changed("model.layers", 0).contenders()}
    assert not own["frozen"].candidates
    assert "no trained angles" in own["frozen"].absent["qqp"]


@pytest.mark.parametrize("key", ["model", "encoder", "hardware"])
def test_a_block_that_the_pipeline_needs_is_asked_for_at_once(changed, key):
    blocks = changed("rivals", {}).model_dump(exclude_unset=True, exclude={key})
    with pytest.raises(QheadError, match=f"params.yaml: {key} is missing"):
        require_tracked(Params(**blocks), ROOT / "dvc.yaml")


@pytest.mark.parametrize("file", ["inputs/../x.csv", "inputs/link.csv"])
def test_a_path_that_leads_out_of_a_watched_folder_is_refused(changed, tmp_path, file):
    (tmp_path / "inputs").mkdir()
    (tmp_path / "inputs/link.csv").symlink_to(tmp_path / "x.csv")
    (tmp_path / "dvc.yaml").write_text(PIPELINE.text())
    params = changed("data.qqp", {"file": file, "text": ["a", "b"], "label": "y"})
    with pytest.raises(QheadError, match="DVC would not notice"):
        require_tracked(params, tmp_path / "dvc.yaml")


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


@pytest.mark.parametrize(
    ("rule", "qubits"), [("features", [2, 10]), ("features/3", [1, 4]), ("features + 1", [3, 11])]
)
def test_qubits_can_follow_each_tables_width(rule, qubits):
    lineup = Lineup(model={"qubits": rule}, rivals={"frozen": {"kind": "frozen"}}, rules=[])
    data = {"a": DataFacts({"pca": 2}), "b-0.1": DataFacts({"pca": 10})}
    for contender in Resolver(lineup, data).contenders():
        assert [own[0].design.circuit.qubits for own in contender.candidates.values()] == qubits
    with pytest.raises(QheadError, match=r"model, on wide: qubits: Simulating \d+ qubits"):
        Resolver(lineup, {"wide": DataFacts({"pca": 300})}).contenders()


def test_designs_are_stored_whole_with_each_circuit_once(changed, tmp_path):
    params = changed("train.learning_rate", [0.1, 0.01, 0.001])
    for contender in params.contenders():
        contender.save(tmp_path / contender.name)
        assert (
            Contender.load(tmp_path / contender.name).model_dump_json()
            == contender.model_dump_json()
        )
    assert (tmp_path / "quantum").read_text().count('"gates"') == 1
