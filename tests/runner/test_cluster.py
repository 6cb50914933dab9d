"""A real scheduler and workers, each in its own process on loopback."""

import json
import os
import shutil
import sys
from pathlib import Path

import psutil
import pytest

import qhead
from qhead.study.runner.cluster import POOLS, admit, software
from toy_pipeline import RUNS, has_ended, until

ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def search_path(first):
    return os.pathsep.join(filter(None, [str(first), os.getenv("PYTHONPATH")]))


class Cluster:
    """It and the study import a copy of qhead, which a test may edit."""

    def __init__(self, study):
        self.study, self.home = study, study.folder.parent
        self.library = self.copy_library("library")
        study.environment["PYTHONPATH"] = search_path(self.library)
        study.environment["DASK_TEMPORARY_DIRECTORY"] = str(self.home)
        contact = self.home / "scheduler.json"
        self.scheduler = self.spawn("scheduler", "--port", "0", "--scheduler-file", contact)
        until(lambda: contact.exists() and contact.read_text().endswith("}"))
        self.address = json.loads(contact.read_text())["address"]

    def copy_library(self, name):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(qhead.__file__).parent, self.home / name / "qhead", ignore=ignored)
        return self.home / name

    def spawn(self, role, *arguments, **variables):
        command = (sys.executable, "-m", f"distributed.cli.dask_{role}", *ON_LOOPBACK, *arguments)
        return self.study.spawn(*command, within="..", **variables)

    def add_worker(self, *arguments, **variables):
        return self.spawn("worker", self.address, "--nthreads", "1", *arguments, **variables)

    def start_run(self, **options):
        return self.study.start("--scheduler", self.address, **options)


@pytest.fixture
def cluster(study):
    return Cluster(study)


def test_a_killed_worker_costs_only_its_run(study, cluster, reproduced):
    cluster.add_worker("--nworkers", "2", QHEAD_DATA="the worker's own")
    study.hold("train@b-0", "train@b-1")
    process = cluster.start_run()
    interpreter, _ = study.pid("train@b-0"), study.pid("train@b-1")
    psutil.Process(interpreter).parent().kill()
    study.pid("train@b-0", attempt=1)
    assert has_ended(interpreter)
    study.release("train@b-0", "train@b-1")
    study.finish(process)
    assert all(has_ended(int(pid)) for _, pid in study.log())
    assert study.ran() == sorted(["plan", "stats", *RUNS, "train@b-0"])
    assert study.files() == reproduced.files()


def test_a_worker_with_different_code_is_refused(study, cluster):
    other = cluster.copy_library("other")
    (other / "qhead/addition.py").write_text("")
    cluster.add_worker("--no-nanny", PYTHONPATH=search_path(other))
    stderr = study.finish(cluster.start_run(), status=1)[1]
    assert "it has different code (qhead code" in stderr
    assert "every worker was refused" in stderr
    assert study.ran() == []


def test_a_run_whose_workers_have_all_left_ends(study, cluster):
    worker = cluster.add_worker("--no-nanny")
    study.hold("train@a-0")
    process = cluster.start_run(setting="cluster.DESERTED_SECONDS = 0")
    study.pid("train@a-0")
    worker.kill()
    assert "every worker has left" in study.finish(process, status=1)[1]
    assert study.recorded() == ["plan", "features"]


def test_a_stage_stops_when_its_coordinator_is_killed(study, cluster):
    cluster.add_worker("--no-nanny")
    study.hold("plan")
    process = cluster.start_run()
    interpreter = study.pid("plan")
    process.kill()
    until(lambda: has_ended(interpreter))


def test_losing_the_scheduler_keeps_finished_stages(study, cluster):
    cluster.add_worker("--no-nanny")
    study.hold("train@a-1")
    process = cluster.start_run(setting="cluster.CONNECT_SECONDS = 2")
    study.pid("train@a-1")
    cluster.scheduler.kill()
    stderr = study.finish(process, status=1)[1]
    assert "scheduler has stopped answering" in stderr
    assert "Traceback" not in stderr
    assert study.recorded() == ["plan", "features", "train@a-0"]


def test_a_worker_from_before_an_edit_is_refused(tmp_path, monkeypatch):
    expected = software()
    monkeypatch.setattr("qhead.study.runner.cluster.IMPORTED_CODE", "before the edit")
    assert "different code (imported qhead" in admit(1, str(tmp_path), expected, {})


def test_a_worker_without_the_folder_is_refused(tmp_path):
    reason = admit(1, str(tmp_path / "absent"), software(), {})
    assert "does not share the study's folder" in reason
    assert not POOLS
