import csv
import os
from pathlib import Path

import pytest

from qhead.tables.build import build_dataset
from qhead.tables.proposal import propose
from qhead.tables.settings import Format, TableSettings


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("QHEAD_DATA"):
        pytest.skip("needs the published corpora in QHEAD_DATA")
    return Path(os.environ["QHEAD_DATA"])


@pytest.fixture
def reviews():
    """A header and 40 rows."""
    rows = [[f"Café {n} was “fine”, I think", "good" if n % 4 else "bad"] for n in range(40)]
    return [["text", "label"], *rows]


@pytest.fixture
def write(tmp_path):
    """Save rows, or a ready-made text, as a file."""

    def write(content, name="table.csv", encoding="utf-8", **dialect):
        with (tmp_path / name).open("w", encoding=encoding, newline="") as file:
            if isinstance(content, str):
                file.write(content)
            else:
                csv.writer(file, **dialect).writerows(content)
        return tmp_path / name

    return write


@pytest.fixture
def load():
    """Read a file as `qhead init` and then the download stage do."""

    def load(path, format=None, **keys):
        proposal = propose(path, Format(**format or {}), **{"folds": 0, **keys})
        written = proposal.settings.model_dump(mode="json", exclude_defaults=True)
        dataset = build_dataset(TableSettings(**written))
        assert dataset.rows.equals(proposal.dataset.rows)
        return proposal.dataset

    return load
