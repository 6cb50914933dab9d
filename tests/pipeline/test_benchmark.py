"""Study 3 against the benchmark's own files, and as a user would extend it."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from qhead.base.yaml import read_yaml
from qhead.features.partitions import featurise
from qhead.features.tables import embedded_rows
from qhead.fitting.partitions import Partitions
from qhead.fitting.runs import fit_runs
from qhead.study.designs import DataFacts, Resolver
from qhead.study.params import Params
from qhead_papers.benchmark import paper
from qhead_papers.benchmark.corpora import TABLES
from studies import ROOT, Study

pytestmark = pytest.mark.skipif(
    not os.environ.get("QHEAD_DATA"), reason="needs the published corpora in QHEAD_DATA"
)

PARAMS = read_yaml(ROOT / "studies/benchmark/params.yaml")
NAMES = {
    "DataReuploadingClassifier": "reuploading",
    "DressedQuantumCircuitClassifier": "dressed",
    "IQPVariationalClassifier": "iqp_variational",
    "SeparableVariationalClassifier": "separable_variational",
    "IQPKernelClassifier": "iqp_kernel",
    "ProjectedQuantumKernel": "projected_kernel",
    "SVC": "svm",
    "MLPClassifier": "mlp",
}
MINE = """

def mine(inputs, weights):
    qml.AngleEmbedding(inputs, range(len(inputs)), rotation="Y")
    qml.StronglyEntanglingLayers(weights, range(len(inputs)))
"""


@pytest.fixture(scope="module")
def published():
    rows = pd.read_csv(Path(os.environ["QHEAD_DATA"], "qml-benchmarks/published.csv"))
    return rows.assign(model=rows["model"].map(NAMES)).set_index(["table", "model"])


def test_the_quoted_figures_and_our_grids_are_the_published_ones(published):
    figures = {(own.dataset, own.model): (own.value, own.sd) for own in paper.figures()}
    assert figures == {key: tuple(row[:2]) for key, row in published.iterrows()}
    assert round(published["search_seconds"].sum() / 3600) == paper.SEARCH_HOURS
    search = pd.read_csv(ROOT / "studies/benchmark/metrics/search.csv")
    fits = search.groupby(["dataset", "model"]).size() * paper.SEARCH_FOLDS
    assert fits.to_dict() == published["search_fits"].to_dict()


@pytest.mark.parametrize("table", TABLES)
def test_the_svm_and_the_iqp_kernel_give_the_published_accuracy(published, table):
    def chosen(model):
        pairs = (own.split("=") for own in published.loc[(table, model), "chosen"].split())
        return {key: float(value) for key, value in pairs}

    kernel, settings = PARAMS["rivals"]["iqp_kernel"], chosen("iqp_kernel")
    circuit = kernel["circuit"] | {"repeats": int(settings["repeats"])}
    rivals = {"iqp_kernel": kernel | {"C": settings["C"], "circuit": circuit}}
    rules = {"svm": PARAMS["rules"]["svm"] | chosen("svm")}
    params = Params(**PARAMS | {"rivals": rivals, "rules": rules, "stats": {}})
    dataset = params.data[table].dataset()
    arrays = featurise("columns", dataset, embedded_rows(dataset, None), params.features, None)[1]
    rows, facts = Partitions.of_arrays(arrays), DataFacts({"columns": TABLES[table].features})
    for contender in Resolver(params, {table: facts}).contenders():
        (run,) = fit_runs(contender.candidates[table], [0], table, {"columns": rows})
        right = np.sum(run.probabilities["test"].argmax(axis=1) == rows.test_labels)
        assert abs(right - round(60 * published.loc[(table, contender.name), "test_accuracy"])) <= 1


def test_an_added_circuit_is_ranked_and_nothing_else_is_trained(tmp_path):
    for folder in ("src", "stages"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    results = shutil.ignore_patterns("data", "metrics", "report", "dvc.lock")
    shutil.copytree(ROOT / "studies/benchmark", tmp_path / "studies/benchmark", ignore=results)
    shutil.copy(ROOT / ".dvcignore", tmp_path)
    Study(tmp_path).run("git init --quiet && dvc init --quiet")
    study = Study(tmp_path / "studies/benchmark")
    narrow = {name: block for name, block in PARAMS["data"].items() if name.endswith("2d")}
    rivals = {"iqp_kernel": PARAMS["rivals"]["iqp_kernel"]}
    study.set(
        data=narrow,
        rivals=rivals,
        seeds=["0-1"],
        stats={"model": "iqp_kernel"},
        train={"epochs": 2},
    )
    study.run("qhead run stats")

    with (study.folder / "circuits.py").open("a") as file:
        file.write(MINE)
    page = (ROOT / "docs/studies.md").read_text()
    (tmp_path / "mine.yaml").write_text(page.split("```yaml\n")[1].split("```")[0])
    study.set(rivals=rivals | read_yaml(tmp_path / "mine.yaml"))
    ran = study.stages_run("dvc repro")
    assert {stage for stage in ran if "@" in stage} == {"train@mine-0-1"}
    ranking = study.table("metrics/overall.csv")
    assert {row["model"] for row in ranking} == {"mine", "iqp_kernel", "svm"}
    report = (study.folder / "report/index.html").read_text()
    assert "Over 3 data sets" in report
    assert "not run here" in report
