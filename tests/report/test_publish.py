"""The files: the stage's page, and the folder that `qhead publish` writes."""

import csv
import shutil
import subprocess
import sys
from contextlib import chdir
from xml.etree import ElementTree

import pytest

from qhead.base.errors import QheadError
from qhead.cli.publish import publish
from qhead.report import drawing
from qhead.report.blocks import Cell, Table
from qhead.report.formats import to_csv, to_latex, to_markdown
from qhead.report.models import MODEL_FILES
from qhead.report.plot import Axis, Key, Plot
from qhead.report.publish import PREAMBLE, require_ours
from reports import ROOT, write_folder

PIPELINE = "stages:\n  report:\n    cmd: echo\n    deps: [metrics]\n"


@pytest.fixture(scope="module")
def study(markup, tmp_path_factory):
    """Its last stage is current, and it has been published."""
    folder = tmp_path_factory.mktemp("study")
    write_folder(markup, folder)
    (folder / "dvc.yaml").write_text(PIPELINE)
    (folder / ".dvc").mkdir()
    (folder / ".dvc/config").write_text("[core]\nno_scm = true\nanalytics = false\n")
    author = ["-c", "user.name=a", "-c", "user.email=a@b.c"]
    for command in (
        [sys.executable, "-m", "dvc", "repro"],
        ["git", "init"],
        ["git", *author, "commit", "--no-gpg-sign", "--allow-empty", "-m", "Start"],
    ):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    with chdir(folder):
        publish(folder / "published")
    return folder


def test_the_stage_writes_the_page_of_the_study_in_memory_without_torch(study, markup_report):
    command = [sys.executable, "-X", "importtime", ROOT / "stages/report.py"]
    run = subprocess.run(command, cwd=study, capture_output=True, text=True, check=True)
    for page in ("report/index.html", "published/report.html"):
        assert (study / page).read_text(encoding="utf-8") == markup_report.html()
    assert run.stdout.endswith(f"Report: {study.resolve() / 'report/index.html'}\n")
    imported = {line.split()[-1] for line in run.stderr.splitlines()}
    assert "jinja2" in imported and not imported & {"torch", "scipy", "pennylane", "sklearn"}


def test_every_table_and_plot_is_there_with_the_commit(study, markup_report):
    folder = study / "published"
    for kind, items, suffixes in (
        ("tables", markup_report.tables, ("tex", "md", "csv")),
        ("figures", markup_report.plots, ("pdf", "svg")),
    ):
        names = {f"{markup_report.name(item)}.{suffix}" for item in items for suffix in suffixes}
        assert {path.name for path in (folder / kind).iterdir()} == names
    plot = markup_report.plots[0]
    pdf = (folder / "figures" / f"{markup_report.name(plot)}.pdf").read_bytes()
    assert pdf == drawing.draw(plot, "pdf") and b"/Type3" not in pdf
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=study, text=True)[:12]
    assert f"at commit {commit}." in (folder / "methods.md").read_text(encoding="utf-8")
    assert commit not in markup_report.html()


def test_models_are_chosen_on_validation_and_come_without_rows(study, markup):
    runs = markup["runs"].where(model="quantum")
    seed = max(runs, key=lambda run: run["validation_accuracy"])["seed"]
    folder = study / "published/models/quantum/own"
    assert {path.name for path in folder.iterdir()} == set(MODEL_FILES)
    assert (folder / "weights.safetensors").read_text() == f"seed {seed}"


def test_a_model_made_of_training_rows_is_left_out(small, tmp_path):
    from qhead.report.publish import publish

    saved = []
    said = publish(small, tmp_path / "new", lambda dataset, model, *_: saved.append(model))
    assert small.verdict["best"] == "svm" and saved == ["quantum", "no_circuit"]
    assert "svm on rows is left out" in said
    assert "svm on rows is left out" in (tmp_path / "new/README.md").read_text(encoding="utf-8")


def test_only_an_untouched_folder_of_ours_is_replaced(study, tmp_path):
    for taken in (study, study / "dvc.yaml"):
        with pytest.raises(QheadError, match="qhead did not publish it"):
            require_ours(taken)
    require_ours(study / "published")
    for name in ("methods.tex", "figures/mine.pdf"):
        copy = shutil.copytree(study / "published", tmp_path / name[:3])
        (copy / name).write_text("mine")
        with pytest.raises(QheadError, match=f"{name} was added or changed"):
            publish(copy)
        assert (copy / name).read_text() == "mine"


def test_stale_or_missing_results_are_refused(study, tmp_path):
    with chdir(tmp_path), pytest.raises(QheadError, match="is not a study"):
        publish(tmp_path / "out")
    copy = shutil.copytree(study, tmp_path / "copy")
    (copy / "metrics/runs.csv").unlink()
    with chdir(copy), pytest.raises(QheadError, match=r"out of date \(report\). Run `qhead run`"):
        publish(tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
def test_the_tables_compile_and_fit_the_page(study, paraphrase_report, tmp_path):
    folder = shutil.copytree(study / "published", tmp_path / "copy")
    source = (folder / "tables.tex").read_text(encoding="utf-8")
    every_letter = " ".join(map(chr, range(1, 0x250)))
    tables = [*paraphrase_report.tables, Table("Letters", every_letter, ["[a]"], [["*b"]])]
    more = "\n".join(to_latex(table, str(place)) for place, table in enumerate(tables))
    (folder / "tables.tex").write_text(source.replace(PREAMBLE, PREAMBLE + more), encoding="utf-8")
    command = ["pdflatex", "-draftmode", "-interaction=nonstopmode", "-no-shell-escape", "tables"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    assert "Overfull \\hbox" not in run.stdout


def test_a_users_text_stays_text():
    text = "=1+1|<b>*x*_$a$ \\end 5%\n猫"
    table = Table("T", "", ["Name", "Lead"], [[text, Cell("-1.20", "-2.00 to +0.40")]])
    assert list(csv.reader(to_csv(table).splitlines(keepends=True))) == [
        ["Name", "Lead", "Lead: note"],
        [f"'{text}", "-1.20", "-2.00 to +0.40"],
    ]
    assert r"| =1+1\|\<b\>\*x\*\_\$a\$ \\end 5% 猫 |" in to_markdown(table)
    escaped = r"=1+1\textbar{}\textless{}b\textgreater{}{*}x{*}\_\$a\$ \textbackslash{}end 5\% "
    assert escaped + "{[}U+732B] & $-$1.20" in to_latex(table, "t")

    name = r"$\frac$ <b> 1.23456 id=\"a_1\" font-family: x"
    plot = Plot(name, Axis(), ["_row"])
    plot.add(Key("_$key$"), [1], [0])
    texts = {text.text for text in ElementTree.fromstring(drawing.svg(plot)).findall(".//{*}text")}
    assert texts >= {"_row", "_$key$"} and name in " ".join(
        ElementTree.fromstring(drawing.svg(plot)).itertext()
    )
