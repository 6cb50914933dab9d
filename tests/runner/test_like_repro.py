"""`dvc repro` is the reference: the same stages run, and the same bytes come out."""

import shutil

from toy_pipeline import RUNS

NO_CLUSTER = ("--scheduler", "nonsense://")  # fails the run if it is ever used


def test_a_first_run_leaves_what_repro_leaves(study, reproduced):
    stdout, stderr = study.run()
    assert study.files() == reproduced.files()
    assert study.is_clean()
    assert len({pid for stage, pid in study.log() if stage in RUNS}) <= 2
    assert stdout.startswith("4 models scored\nStages: 7 run")
    assert stderr.count("Warning: a toy") == 1
    assert "half a bar" not in stderr
    assert not list(study.folder.glob(".dvc/tmp/qhead-*"))


def test_a_current_study_needs_no_cluster(finished, reproduced):
    assert finished.run(*NO_CLUSTER)[0] == "The study is up to date.\n"
    assert finished.files() == reproduced.files()


def test_only_stages_that_are_really_stale_run(finished, copy, reproduced):
    finished.edit("params.yaml", "size: 2", "size: 3")
    twin = copy(finished)
    finished.run()
    twin.dvc("repro")
    assert finished.ran() == twin.ran() == ["plan", "stats", "train@b-0", "train@b-1"]
    assert finished.files() == twin.files()

    finished.edit("params.yaml", "size: 3", "size: 2")
    shutil.rmtree(finished.folder / "data/runs/a")
    finished.run(*NO_CLUSTER)
    assert finished.files() == reproduced.files()


def test_edited_inputs_and_frozen_or_always_changed_stages(finished, copy):
    finished.write("inputs.txt", "other rows\n")
    finished.edit("dvc.yaml", "  plan:\n", "  plan:\n    frozen: true\n")
    finished.edit("dvc.yaml", "  stats:\n", "  stats:\n    always_changed: true\n")
    finished.edit("params.yaml", "size: 2", "size: 3")
    finished.write("data/designs/a.json", "edited by hand")
    twin = copy(finished)
    for expected in (["stats", *RUNS], ["stats"]):
        finished.run()
        twin.dvc("repro")
        assert finished.ran() == twin.ran() == expected
        assert finished.files() == twin.files()


def test_targets_and_other_pipelines_stay_apart(study):
    study.write("studies/x/control/log", "")
    study.write("studies/x/params.yaml", "models: {c: 1}")
    study.write(
        "studies/x/dvc.yaml",
        "stages: {plan: {cmd: python ../../stages/plan.py, outs: [data/designs]}}",
    )
    study.run("train@a-1")
    assert sorted(study.recorded()) == ["features", "plan", "train@a-1"]
    assert not (study.folder / "studies/x/dvc.lock").exists()

    lock = study.read("dvc.lock")
    study.run(within="studies/x")
    assert study.read("studies/x/data/designs/c.json") == "1"
    assert "data/designs" in study.read("studies/x/dvc.lock")
    assert study.read("dvc.lock") == lock


def test_mistakes_are_named(study):
    assert "no stage trian. Did you mean train?" in study.run("trian", status=1)[1]
    assert "no dvc.yaml here" in study.run(within="stages", status=1)[1]
    assert "no Dask scheduler answers at nonsense://" in study.run(*NO_CLUSTER, status=1)[1]
    (study.folder / "inputs.txt").unlink()
    assert "missing data 'source': inputs.txt" in study.run("features", status=1)[1]
    study.write("dvc.yaml", "stages: [")
    assert "Error: unable to read: 'dvc.yaml'" in study.run(status=1)[1]
