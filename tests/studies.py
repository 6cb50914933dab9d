"""Drives a real study through the commands that its user would type."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from qhead.base.yaml import dump_yaml, read_yaml

ROOT = Path(__file__).parents[1]
SCRIPTS = Path(sys.executable).parent
AUTHOR = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Tester"), ("EMAIL", "tester@example.org"))
}


class Study:
    def __init__(self, folder, scripts=SCRIPTS):
        self.folder = folder
        path = os.pathsep.join([str(scripts), str(SCRIPTS), os.environ["PATH"]])
        self.environment = {**os.environ, **AUTHOR, "PATH": path, "DVC_NO_ANALYTICS": "1"}

    def start(self, command):
        return subprocess.Popen(
            command,
            shell=True,
            cwd=self.folder,
            env=self.environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def run(self, command, fails=False):
        process = self.start(command)
        output = process.communicate()[0]
        assert (process.returncode != 0) == fails, output
        assert "Traceback" not in output, output
        return output

    def stages_run(self, command):
        return set(re.findall(r"Running stage '(.+)':", self.run(command)))

    def copy(self, folder):
        shutil.copytree(self.folder, folder, ignore=shutil.ignore_patterns("btime"))
        return Study(folder)

    def set(self, **blocks):
        path = self.folder / "params.yaml"
        path.write_text(dump_yaml(read_yaml(path) | blocks))

    def table(self, name):
        with (self.folder / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def json(self, name):
        return json.loads((self.folder / name).read_bytes())

    def results(self):
        paths = [*self.folder.glob("metrics/*"), *self.folder.glob("data/runs/*/*/*/*")]
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in paths}
