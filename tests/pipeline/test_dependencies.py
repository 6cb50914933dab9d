"""What the pipelines and the package declare, against what the code imports."""

import ast
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml

from qhead.base.own_code import source_files
from qhead.report.sections.method import DECISIVE
from qhead.study import tracking
from qhead.study.params import Params
from studies import ROOT

PIPELINES = [ROOT / "dvc.yaml", *sorted(ROOT.glob("studies/**/dvc.yaml"))]
STAGES = {
    f"{pipeline.parent.name}:{name}": stage.get("do", stage)
    for pipeline in PIPELINES
    for name, stage in yaml.safe_load(pipeline.read_bytes())["stages"].items()
}


def imports(file):
    """Every module that a file names, in functions too."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def folders_used(script):
    source = script.read_text()
    through_layout = {"runs": "qhead.models.saved", "contender": "qhead.fitting.contender"}
    pending = [
        *imports(script),
        *(to for f, to in through_layout.items() if f"layout.{f}(" in source),
    ]
    found = set()
    while pending:
        module = pending.pop()
        file = ROOT / "src" / f"{module.replace('.', '/')}.py"
        if module not in found and file.is_file():
            found.add(module)
            pending += imports(file)
    return {"base"} | {module.split(".")[1] for module in found if module.startswith("qhead.")}


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_exactly_the_code_that_it_imports(name):
    stage = STAGES[name]
    script = Path(stage["cmd"].split()[1])
    assert {script.as_posix(), script.with_name("layout.py").as_posix()} <= set(stage["deps"])
    library = [re.fullmatch(r".*src/qhead(?:/(\w+))?", dep) for dep in stage["deps"]]
    declared = {match[1] or "" for match in library if match}
    if script.name in ("plan.py", "design.py"):
        assert declared == {""}  # they read every package's block
    elif script.name == "train.py":
        assert not declared  # its design holds a hash of its code
    else:
        fingerprinted = DECISIVE if script.name == "report.py" else ()
        assert declared == folders_used(ROOT / "stages" / script.name) | set(fingerprinted)


def test_each_pipeline_is_as_its_definition_writes_it():
    for folder, pipeline in runpy.run_path(ROOT / "studies/pipelines.py")["PIPELINES"].items():
        assert (ROOT / folder / "dvc.yaml").read_text() == pipeline.text()


@pytest.mark.parametrize(
    ("edited", "retrained"),
    [
        ("fitting/search.py", {"quantum", "mlp", "logistic", "svm"}),
        ("fitting/partitions.py", {"quantum", "mlp", "logistic", "svm"}),
        ("training/together.py", {"quantum", "mlp"}),
        ("models/svm.py", {"svm"}),
        ("features/plus.py", set()),
        ("report/page.py", set()),
    ],
)
def test_an_edit_retrains_the_models_that_run_it(tmp_path, monkeypatch, edited, retrained):
    library = shutil.copytree(
        ROOT / "src/qhead", tmp_path / "qhead", ignore=lambda *_: ["__pycache__"]
    )
    monkeypatch.setattr(tracking, "LIBRARY", library)
    blocks = {
        "model": {"qubits": 2},
        "rivals": {"mlp": {"kind": "mlp"}},
        "rules": ["logistic", "svm"],
    }
    contenders = Params(seeds=[0], data={"mrpc": {"corpus": "mrpc"}}, **blocks).contenders()
    before = [tracking.code_digest(own) for own in contenders]
    (library / edited).write_text((library / edited).read_text() + "EDITED = True\n")
    assert {own.name for own in contenders if tracking.code_digest(own) not in before} == retrained


def test_the_hash_of_the_training_code_starts_from_all_that_the_stage_imports():
    modules = [name for name in imports(ROOT / "stages/train.py") if name.startswith("qhead")]
    covered = source_files(tracking.TRAINING, ROOT / "src")
    assert set(source_files(modules, ROOT / "src")) <= set(covered)


@pytest.mark.parametrize("name", STAGES)
def test_a_command_needs_no_shell(name):
    assert re.fullmatch(r"python [\w./]+( [\w/-]+| \$\{[\w.]+\})*", STAGES[name]["cmd"])


def test_stages_import_the_source_beside_them(tmp_path):
    for folder in ("stages", "src/qhead/base"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "src/qhead/__init__.py", tmp_path / "src/qhead")
    script = tmp_path / "stages/where.py"
    script.write_text("import layout, qhead; print(qhead.__file__)")
    printed = subprocess.check_output([sys.executable, script], text=True)
    assert Path(printed.strip()).is_relative_to(tmp_path)


def test_every_imported_library_is_declared_and_pinned():
    def canonical(requirement):
        return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [name for names in project["optional-dependencies"].values() for name in names]
    declared = set(map(canonical, project["dependencies"] + extras))
    pinned = re.findall(r"^(\S+)==", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    assert set(map(canonical, project["dependencies"])) <= set(map(canonical, pinned))

    files = [*ROOT.glob("src/**/*.py"), *ROOT.glob("stages/*.py")]
    used = {module.split(".")[0] for file in files for module in imports(file)}
    homes = packages_distributions()
    for module in used - sys.stdlib_module_names - {"qhead", "qhead_papers", "layout"}:
        assert declared & set(map(canonical, homes.get(module, [module]))), module
