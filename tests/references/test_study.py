"""The pipeline's scripts and files, and the copy of its scores that study 1 reads."""

import os
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import yaml
from safetensors.numpy import load_file
from sklearn.metrics import accuracy_score, f1_score

from qhead.base.errors import QheadError
from qhead.base.settings import read_settings
from qhead.references.settings import References
from qhead.tables.build import build_dataset
from qhead.tables.fingerprint import splits_fingerprint
from qhead.tables.settings import DataSettings
from qhead_papers.paraphrase.references import read_references

ROOT = Path(__file__).parents[2]
STUDY = ROOT / "studies/transformers"


def stage(script, *arguments):
    runpy.run_path(str(ROOT / "stages" / script))["main"](*arguments)


def edited(dataset, row, column, value):
    rows = dataset.rows.copy()
    rows.loc[row, column] = value
    return replace(dataset, rows=rows)


@pytest.fixture
def study(tiny, dataset, settings, tmp_path, monkeypatch):
    """A study of one tiny model. Some held-out labels are wrong, so that its scores differ."""
    pytest.importorskip("accelerate")
    pytest.importorskip("bitsandbytes")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "stages")
    noisy = edited(dataset, [*range(80, 86), *range(120, 128)], "label", 1)
    noisy.save(Path("data/splits/toy"))
    params = {
        "data": {"toy": {"file": "toy.csv", "text": ["a", "b"], "label": "label"}},
        "finetune": settings.model_dump(),
        "references": {"small": tiny["distilbert"].model_dump(mode="json") | {"quantise": True}},
    }
    Path("params.yaml").write_text(yaml.safe_dump(params))
    return noisy


def test_scores_reach_only_a_study_with_the_same_splits(study):
    stage("finetune.py", "small")
    stage("score_references.py")
    copy = Path(shutil.copy("metrics/runs.csv", "references.csv"))

    assert list(pd.read_csv(copy)) == list(pd.read_csv(ROOT / "references.csv"))
    runs = read_references(copy, {"toy": study})
    assert [run.model for run in runs] == ["small", "small_4bit"]
    for run in runs:
        answers = load_file(f"data/runs/small/toy/{run.model}/probabilities.safetensors")
        for split, prefix in [("test", ""), ("validation", "validation_")]:
            pair = study.rows["label"][study.rows["split"] == split], answers[split].argmax(1)
            scores = [getattr(run, prefix + metric) for metric in ("accuracy", "f1")]
            assert scores == pytest.approx([accuracy_score(*pair), f1_score(*pair)], abs=1e-6)
        assert run.accuracy != run.validation_accuracy

    other = edited(study, 0, "input_0", "another text")
    assert read_references(copy, {"toy": other}) == []
    assert read_references(copy, {"renamed": study}) == []
    other.save(Path("data/splits/toy"))
    with pytest.raises(QheadError, match="fine-tuned on other rows"):
        stage("score_references.py")


def test_a_misspelt_name_is_refused_before_training(study, cache):
    with pytest.raises(QheadError, match="Did you mean small"):
        stage("finetune.py", "smal")
    params = Path("params.yaml")
    params.write_text(params.read_text().replace("- toy", "- toy\n    - toys"))
    with pytest.raises(QheadError, match=r"small\.datasets: toys is not available"):
        stage("finetune.py", "small")
    assert not cache.exists()


def test_a_revision_that_can_move_is_refused(tmp_path):
    params = tmp_path / "params.yaml"
    params.write_text("references: {m: {name: a/b, revision: main, datasets: [mrpc]}}")
    with pytest.raises(QheadError, match=r"references\.m\.revision"):
        read_settings(params, References, "references")


def test_the_fingerprint_follows_the_three_splits_and_nothing_else(dataset, tmp_path):
    changed = [
        edited(dataset, 0, "input_1", "another text"),
        edited(dataset, 127, "label", 1 - dataset.rows["label"][127]),
        edited(dataset, 79, "split", "validation"),
    ]
    assert len({splits_fingerprint(each) for each in [dataset, *changed]}) == 4

    further = pd.concat([dataset.rows[:5].assign(split="paws"), dataset.rows], ignore_index=True)
    replace(dataset, rows=further).save(tmp_path)
    assert splits_fingerprint(dataset.load(tmp_path)) == splits_fingerprint(dataset)


def test_an_absent_copy_is_empty_and_a_damaged_one_is_named(dataset, tmp_path):
    copy = tmp_path / "references.csv"
    assert read_references(copy, {"toy": dataset}) == []
    copy.write_text("dataset,model,accuracy\ntoy,small,84\n")
    with pytest.raises(QheadError, match="line 2: accuracy"):
        read_references(copy, {"toy": dataset})


@pytest.mark.skipif("QHEAD_DATA" not in os.environ, reason="needs the corpora in QHEAD_DATA")
def test_the_splits_are_those_of_study_1():
    own, first = (read_settings(f / "params.yaml", DataSettings, "data") for f in (STUDY, ROOT))
    for name, block in own.items():
        ours, theirs = build_dataset(block), build_dataset(first[name])
        assert splits_fingerprint(ours) == splits_fingerprint(theirs)
