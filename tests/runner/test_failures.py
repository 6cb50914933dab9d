"""Whatever stops a run, finished stages are kept and unfinished ones are not recorded."""

import os
import signal

import psutil
import pytest

from toy_pipeline import DVC, RUNS, has_ended, until


def hold_last_two_runs(study):
    """Start a run, and return once the other two runs are recorded."""
    study.hold("train@b-0", "train@b-1")
    process = study.start()
    return process, [study.pid("train@b-0"), study.pid("train@b-1")]


def test_a_failure_is_told_plainly_and_running_stages_finish(study):
    study.write("control/do-train@a-0", "sys.exit('Error: too few rows')")
    study.hold("train@a-0", "train@a-1")
    process = study.start()
    study.pid("train@a-1")
    study.release("train@a-0")
    until(lambda: "train@a-0 failed" in process.stderr.readline())
    study.release("train@a-1")
    stderr = study.finish(process, status=1)[1]
    assert "train@a-0 failed:\nError: too few rows\n" in stderr
    assert "Traceback" not in stderr
    assert study.recorded() == ["plan", "features", "train@a-1"]


@pytest.mark.parametrize(
    ("deed", "message", "attempts"),
    [
        ("1 / 0", "ZeroDivisionError", 1),
        ("os._exit(3)", "ended with status 3", 1),
        ("sys.exit()", "output 'data/designs' does not exist", 1),
        ("os.kill(os.getpid(), 9)", "killed 3 times", 3),
    ],
)
def test_a_stage_that_does_not_finish_is_not_recorded(study, deed, message, attempts):
    study.write("control/do-plan", deed)
    assert message in study.run("plan", status=1)[1]
    assert study.ran() == ["plan"] * attempts
    assert not (study.folder / "dvc.lock").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_finished_stages(study, number):
    process, held = hold_last_two_runs(study)
    process.send_signal(number)
    assert "Traceback" not in study.finish(process, status=128 + number)[1]
    assert study.recorded() == ["plan", "features", "train@a-0", "train@a-1"]
    assert all(map(has_ended, held))
    assert not list(study.folder.glob("control/scratch*"))


def test_long_work_outside_the_run_cache_is_recorded_at_once(study):
    study.edit("dvc.yaml", "[data/designs]", "[{data/designs: {cache: false}}]")
    study.hold("train@a-0")
    process = study.start("train@a-0", setting="coordinator.CHECKPOINT_SECONDS = 0")
    study.pid("train@a-0")
    process.kill()
    assert "plan" in study.recorded()


def test_after_a_hard_kill_repro_redoes_only_unfinished_stages(study, reproduced):
    process, held = hold_last_two_runs(study)
    process.kill()
    until(lambda: all(map(has_ended, held)))
    study.ran()
    study.release("train@b-0", "train@b-1")
    study.dvc("repro")
    assert study.ran() == ["stats", "train@b-0", "train@b-1"]
    assert study.files() == reproduced.files()


def test_a_killed_worker_costs_only_its_run(study, reproduced):
    process, held = hold_last_two_runs(study)
    os.kill(held[0], signal.SIGKILL)
    study.pid("train@b-0", attempt=1)
    study.release("train@b-0", "train@b-1")
    study.finish(process)
    assert study.ran() == sorted(["plan", "stats", *RUNS, "train@b-0"])
    assert study.files() == reproduced.files()


def test_a_run_holds_the_lock_and_opens_no_port(study):
    process, _ = hold_last_two_runs(study)
    assert not psutil.Process(process.pid).net_connections()
    rival, repro = study.start(), study.spawn(*DVC, "repro")
    assert "another `qhead run` or `dvc`" in study.finish(rival, status=1)[1]
    assert "Unable to acquire lock" in study.finish(repro, status=255)[1]


@pytest.mark.parametrize("kept", [0, 0.8])
def test_lock_files_cut_short_by_a_full_disk_are_mended(finished, reproduced, kept):
    lock = finished.read("dvc.lock")
    finished.write(
        "dvc.lock", lock[: lock.find("    - pa", int(kept * len(lock))) + 8] if kept else ""
    )
    finished.write(".dvc/tmp/rwlock", '{"write": {' if kept else "")
    finished.run()
    assert finished.ran() == []
    assert finished.files() == reproduced.files()


def test_a_lock_with_another_fault_is_left_alone(finished):
    finished.edit("dvc.lock", "  plan:", "<<<<<<< HEAD\n  plan:")
    lock = finished.read("dvc.lock")
    assert "dvc.lock" in finished.run(status=1)[1]
    assert finished.read("dvc.lock") == lock


def test_a_running_repro_is_left_alone(study):
    study.hold("plan")
    repro = study.spawn(*DVC, "repro", "plan")
    study.pid("plan")
    try:
        assert "is busy" in study.run(status=1)[1]
    finally:
        study.release("plan")
    study.finish(repro)


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("params.yaml", "mrpc: 8", "mrpc: 16", "params.yaml:train"),
        ("src/qhead/__init__.py", "first", "second", "src"),
    ],
)
def test_a_stage_whose_inputs_changed_under_it_is_not_recorded(study, file, old, new, named):
    process, _ = hold_last_two_runs(study)
    study.edit(file, old, new)
    study.release("train@b-0", "train@b-1")
    assert f"{named} changed while it ran" in study.finish(process, status=1)[1]
    assert study.recorded() == ["plan", "features", "train@a-0", "train@a-1"]


def test_a_warm_interpreter_never_runs_code_from_before_an_edit(study):
    """The first run imports `src` without depending on it, so the edit does not stop the study."""
    study.edit("dvc.yaml", "train.py, src,", 'train.py, "${item.model}",')
    study.write("a", "")
    (study.folder / "b").symlink_to("src")
    study.hold("train@a-0")
    process = study.start("--jobs", "1")
    study.pid("train@a-0")
    study.edit("src/qhead/__init__.py", "first", "second")
    study.release("train@a-0")
    study.finish(process)
    assert study.read("data/runs/b/0/model.txt").startswith("second")


def test_an_edit_behind_the_run_is_reported(study):
    study.hold("stats")
    process = study.start()
    study.pid("stats")
    study.edit("params.yaml", "size: 2", "size: 3")
    study.release("stats")
    assert "params.yaml:models changed during the run" in study.finish(process, status=1)[1]
    assert "stats" in study.recorded()
