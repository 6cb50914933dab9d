import shutil

import pytest

from toy_pipeline import Study


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("toy") / "study")
    study.create()
    return study


@pytest.fixture(scope="session")
def reproduced(template, tmp_path_factory):
    """The toy study as `dvc repro` leaves it."""
    study = Study(shutil.copytree(template.folder, tmp_path_factory.mktemp("toy") / "study"))
    study.dvc("repro")
    study.ran()
    return study


@pytest.fixture
def copy(tmp_path):
    copies = []

    def make(original):
        copies.append(Study(shutil.copytree(original.folder, tmp_path / f"study{len(copies)}")))
        return copies[-1]

    yield make
    for study in copies:
        for process in study.processes:
            process.kill()
            process.wait()


@pytest.fixture
def study(copy, template):
    return copy(template)


@pytest.fixture
def finished(copy, reproduced):
    return copy(reproduced)
