"""The tutorial's own commands, run on the built wheel, outside the checkout."""

import re
import subprocess
import sys
import sysconfig
import venv

import pytest

from studies import ROOT, Study


def install_wheel(folder):
    """An environment with its own qhead, which borrows the other libraries to save the download."""
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"]
    subprocess.run(build, cwd=ROOT, check=True)
    venv.create(folder, symlinks=True)
    python = folder / "bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index"]
    subprocess.run([*pip, *folder.glob("*.whl")], check=True)
    # Python does not follow the .pth files of a borrowed folder, so the checkout stays unseen.
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    return python.parent


def test_the_tutorial_ends_in_a_verdict_and_predictions(tmp_path):
    scripts = install_wheel(tmp_path / "environment")
    home = tmp_path / "mes études"
    home.mkdir()
    user = Study(home, scripts)
    assert str(tmp_path) in user.run("python -c 'import qhead; print(qhead.__file__)'")

    printed = ""
    page = (ROOT / "docs/tutorial.md").read_text()
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            file = "same.py" if "compare" in code else "my_circuits.py"
            (user.folder / file).write_text(code)
            continue
        for command in code.splitlines():
            if command.startswith("cd "):
                user.folder /= command.removeprefix("cd ")
            else:
                printed += user.run(command)

    summary = user.json("metrics/summary.json")
    assert summary["headline"] == "better"
    assert "The circuit helped" in printed
    assert user.table("metrics/models.csv")[0]["ansatz"] == "my_circuits:ring"
    predictions, rows = user.table("predictions.csv"), user.table("../points.csv")
    agreeing = [a["prediction"] == b["label"] for a, b in zip(predictions, rows, strict=True)]
    assert sum(agreeing) / len(rows) > 0.8
    assert user.stages_run("dvc repro") == set()
    assert str(tmp_path) not in (user.folder / "dvc.lock").read_text()

    assert "better" in user.run("python same.py")
    in_memory = {row["model"]: float(row["accuracy"]) for row in user.table("scores.csv")}
    means = [row for row in user.table("metrics/means.csv") if row["metric"] == "accuracy"]
    assert in_memory == pytest.approx({row["model"]: float(row["mean"]) for row in means}, abs=1e-5)
    assert "The circuit helped" in (user.folder / "report.html").read_text()
