"""A real DVC pipeline with a study's shape and trivial stages, which a test can hold or break."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import yaml

QHEAD = [sys.executable, "-c", "from qhead.cli.main import main; main()"]
DVC = [sys.executable, "-m", "dvc"]

PARAMS = """\
seeds: [0, 1]
models: {a: {size: 1}, b: {size: 2}}
train: {rate: 1.0e-05, batch: {mrpc: 8}}
"""

PIPELINE = """\
stages:
  plan:
    cmd: python stages/plan.py
    deps: [stages/plan.py]
    params: [models]
    outs: [data/designs]
  features:
    cmd:
      - mkdir -p data
      - cat inputs.txt > data/features.txt && echo "$DVC_STAGE" >> data/features.txt
    deps: [inputs.txt]
    outs: [data/features.txt]
  train:
    matrix: {model: "${models}", seed: "${seeds}"}
    cmd: python stages/train.py ${item.model} ${item.seed}
    deps: [stages/train.py, src, data/features.txt, "data/designs/${item.model}.json"]
    params: [train]
    outs: ["data/runs/${item.model}/${item.seed}"]
  stats:
    cmd: python stages/stats.py
    deps: [stages/stats.py, data/runs]
    metrics: [{summary.json: {cache: false}}]
"""

FILES = {
    "params.yaml": PARAMS,
    "dvc.yaml": PIPELINE,
    "inputs.txt": "some rows\n",
    ".gitignore": "/data/\n/control/\n__pycache__\n",
    ".dvcignore": "__pycache__\n",
    "src/qhead/__init__.py": "VERSION = 'first'\n",
    "stages/layout.py": """\
import os, sys, tempfile, time
from pathlib import Path
sys.path.insert(0, str(Path(__file__).parents[1] / "src"))

def obey():
    name = os.environ["DVC_STAGE"]
    with tempfile.TemporaryDirectory(dir="control", prefix="scratch"):
        with open("control/log", "a") as log:
            print(name, os.getpid(), file=log)
        while Path("control", f"hold-{name}").exists():
            time.sleep(0.02)
    if (order := Path("control", f"do-{name}")).exists():
        exec(order.read_text())
""",
    "stages/plan.py": """\
import builtins, json, yaml, layout
from pathlib import Path
layout.obey()
builtins.left_by_plan = True
Path("data/designs").mkdir(parents=True)
for name, design in yaml.safe_load(open("params.yaml"))["models"].items():
    Path(f"data/designs/{name}.json").write_text(json.dumps(design))
""",
    "stages/train.py": """\
import builtins, os, sys, threading, layout, qhead
from pathlib import Path
assert __name__ == "__main__" and threading.current_thread() is threading.main_thread()
folder = Path("data/runs", *sys.argv[1:])
folder.mkdir(parents=True)  # fails on anything left by an earlier attempt
(folder / "started").write_text("yes")
layout.obey()
unclosed = open(folder / "model.txt", "w")
print(
    qhead.VERSION, sys.argv, [os.path.relpath(path) for path in sys.path[:2]],
    [os.getenv(name) for name in ("OMP_NUM_THREADS", "PYTHONHASHSEED", "QHEAD_DATA")],
    hasattr(builtins, "left_by_plan"), Path("data/features.txt").read_text(),
    Path(f"data/designs/{sys.argv[1]}.json").read_text(), file=unclosed,
)
print("\\rhalf a bar\\r          \\rWarning: a toy", file=sys.stderr)
""",
    "stages/stats.py": """\
import json, layout
from pathlib import Path
layout.obey()
models = sorted(Path("data/runs").glob("*/*/model.txt"))
Path("summary.json").write_text(json.dumps({str(it): it.read_text() for it in models}))
print(f"{len(models)} models scored")
""",
}
RUNS = ["train@a-0", "train@a-1", "train@b-0", "train@b-1"]


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Study:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.environment = {**os.environ, "DVC_SITE_CACHE_DIR": str(self.folder.parent / "site")}
        self.environment.pop("OMP_NUM_THREADS", None)
        self.environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.processes = []

    def create(self):
        for name, text in {**FILES, "control/log": ""}.items():
            self.write(name, text)
        subprocess.run(["git", "init", "-q"], cwd=self.folder, check=True)
        self.write(".dvc/config", "[core]\nanalytics = false\ncheck_update = false\n")
        self.dvc("add", "inputs.txt")

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_text()

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def spawn(self, *command, within=".", **variables):
        process = subprocess.Popen(
            command,
            cwd=self.folder / within,
            env={**self.environment, **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as at a terminal
        )
        self.processes.append(process)
        return process

    def finish(self, process, status=0):
        stdout, stderr = process.communicate(timeout=120)
        assert process.returncode == status, stderr
        return stdout, stderr

    def start(self, *arguments, setting=None, **options):
        """`setting` changes a constant of the runner, as `module.NAME = 0`."""
        code = QHEAD[2]
        if setting:
            module = f"qhead.study.runner.{setting.partition('.')[0]}"
            code = f"import {module}; qhead.study.runner.{setting}; {code}"
        return self.spawn(*QHEAD[:2], code, "run", "--jobs", "2", *arguments, **options)

    def run(self, *arguments, status=0, **options):
        return self.finish(self.start(*arguments, **options), status)

    def dvc(self, *arguments):
        return self.finish(self.spawn(*DVC, *arguments))[0]

    def is_clean(self):
        return self.dvc("status", "--json", "dvc.yaml").strip() == "{}"

    def hold(self, *stages):
        for stage in stages:
            self.write(f"control/hold-{stage}", "")

    def release(self, *stages):
        for stage in stages:
            (self.folder / f"control/hold-{stage}").unlink()

    def log(self):
        return [line.split() for line in self.read("control/log").splitlines()]

    def pid(self, stage, attempt=0):
        """Wait for a stage to begin."""

        def pids():
            return [int(pid) for name, pid in self.log() if name == stage][attempt:]

        return until(pids)[0]

    def ran(self):
        """The scripts' stages that began since this was last asked."""
        stages = sorted(name for name, _ in self.log())
        self.write("control/log", "")
        return stages

    def recorded(self):
        return list(yaml.safe_load(self.read("dvc.lock"))["stages"])

    def files(self):
        return {
            str(name): path.read_bytes()
            for path in self.folder.rglob("*")
            if path.is_file()
            and (name := path.relative_to(self.folder)).parts[0] not in (".git", ".dvc", "control")
            and "__pycache__" not in name.parts
        }
