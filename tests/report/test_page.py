"""The file itself: whole, repeatable, and drawn by a real browser."""

import os
import shutil
import subprocess
import sys

import plotly.graph_objects as go
import pytest

from reports import parse
from simulated_study import STAGES

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)


def test_another_process_writes_the_same_bytes_without_torch(paraphrase, tmp_path):
    copy = shutil.copytree(paraphrase.folder, tmp_path / "elsewhere")
    shutil.rmtree(copy / "report")
    command = [sys.executable, "-X", "importtime", STAGES / "report.py"]
    run = subprocess.run(command, cwd=copy, capture_output=True, text=True, check=True)
    assert (copy / "report/index.html").read_bytes() == paraphrase.path.read_bytes()
    imported = {line.split()[-1] for line in run.stderr.splitlines()}
    assert "jinja2" in imported and not imported & {"torch", "scipy", "pennylane", "sklearn"}


def test_the_page_fetches_nothing_and_holds_plotly_once(paraphrase):
    for element in paraphrase.page.all():
        assert "src" not in element.attributes
        assert element.attributes.get("href", "#").startswith("#")
    assert paraphrase.path.read_text(encoding="utf-8").count("* plotly.js v") == 1


def test_plotly_knows_every_property(paraphrase):
    """The browser would ignore a misspelt one."""
    for figure in paraphrase.page.all("figure"):
        for plot in figure.plots[:1]:
            assert len(go.Figure(plot).data) == len(plot["data"])


def test_a_users_text_stays_text(markup):
    report, title, classes = markup
    assert report.page.all("title")[0].text == report.page.all("h1")[0].text == title
    assert not report.page.all("u")
    assert tuple(report.page.figure("Sizes and balance").rows)[:-1] == classes
    assert report.page.figure("Rows left out").rows == {"<i>blank</i>": ["3", "lines 4, 9, ..."]}
    assert "The commonest in training is “</script>”" in report.page.text


@pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on the PATH")
def test_a_browser_draws_every_figure(markup, tmp_path):
    report, _, classes = markup
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    command = [
        *(CHROMIUM, "--headless", "--disable-gpu", "--disable-background-networking"),
        *(["--no-sandbox"] if is_root else []),
        *(f"--user-data-dir={tmp_path}", "--virtual-time-budget=20000"),
        *("--dump-dom", report.path.as_uri()),
    ]
    page = parse(
        subprocess.run(command, capture_output=True, check=True, timeout=300).stdout.decode()
    )
    plots = page.all("div", "plot")
    assert len(plots) == len(report.page.plots) > 10
    for plot in plots:
        assert (
            plot.all("path", "point")
            or plot.all("path", "js-line")
            or plot.all("image")
            or (plot.all("g", "point"))
        )
    matrix = page.figure("Confusion matrix")
    for ticks in ("xtick", "ytick"):
        assert tuple(tick.text for tick in matrix.all("g", ticks)) == classes
