"""The one definition of a study's stages, from which every study's dvc.yaml is written.

A stage depends on the library's folders that it imports, and no others. Training depends on one
file, its model's designs, which holds hashes of just the features and code that the model uses.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from io import StringIO
from typing import Any

from ruamel.yaml import YAML

Stages = dict[str, dict[str, Any]]

HEADER = "# Written from the definition in qhead/study/pipeline.py.\n"
RUNS = "data/runs.json"  # stands for data/runs, since DVC's time goes by the file
PREPARED = ("data/splits", "data/features")
REPORT = "report/index.html"
MODEL_CODE = "circuits training models"
# Stages that measure the trained models: description, code, parameters and tables.
MEASURES = {
    "entanglement": (
        "Measure each circuit before and after training",
        f"{MODEL_CODE} fitting stats",
        [],
        ["entanglement"],
    ),
    "hardware": (
        "Score the circuits under shots and noise, and count their cost on a device",
        f"{MODEL_CODE} fitting hardware",
        ["hardware"],
        ["hardware", "transpiled"],
    ),
    "gradients": (
        "Measure the variance of each circuit's gradient at each width",
        f"{MODEL_CODE} fitting stats",
        [],
        ["gradient_variance"],
    ),
    "score_training": (
        "Score each run on its own training rows",
        f"{MODEL_CODE} fitting stats",
        [],
        ["training_scores"],
    ),
}


@dataclass(frozen=True)
class Pipeline:
    scripts: str = "stages"
    library: str = "src/qhead"
    papers: str = "src/qhead_papers"
    own_code: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()  # the user's tables, and any encoder of their own
    has_model: bool = True
    keeps_report: bool = True  # in git, so that it opens from a clone
    measures: tuple[str, ...] = ("entanglement", "hardware")
    # Test sets that training leaves unscored, under the name of the stage that scores them.
    evaluations: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    evidence: tuple[str, ...] = ()  # files made elsewhere, on which a paper's claims rest
    kept: tuple[str, ...] = ()  # as model/dataset: in git, so that they predict from a clone

    def text(self) -> str:
        curve = {"metrics/headline_curve.csv": ["train_loss", "validation_loss"]}
        plot = {"x": "epoch", "y": curve, "y_label": "loss"}
        document = {
            "stages": self._prepare() | self._train() | self._measure() | self._judge(),
            "metrics": ["metrics/summary.json"],
            "plots": [{"Learning curve of the model under study": plot}],
        }
        yaml, text = YAML(), StringIO()
        yaml.indent(mapping=2, sequence=4, offset=2)
        yaml.width = 200
        yaml.dump(document, text)
        return HEADER + text.getvalue()

    def _prepare(self) -> Stages:
        left_unscored = " ".join(name for names in self.evaluations.values() for name in names)
        return {
            "plan": self._stage(
                "Validate every parameter",
                "plan.py",
                deps=[self.library, self.papers, *self.own_code],
                params=[{"params.yaml": None}],
                outs=["data/validated", "data/code.json"],
            ),
            "download": self._stage(
                "Fetch or read the data sets, and split them",
                "download.py",
                "tables",
                deps=[self.papers, "data/validated", *self.inputs],
                params=["data"],
                outs=["data/splits"],
            ),
            "embed": self._stage(
                "Embed each distinct text once",
                "embed.py",
                "tables features",
                deps=["data/splits", *self.inputs],
                params=["encoder"],
                outs=["data/embeddings"],
            ),
            "pca": self._stage(
                "Fit each feature set on the training rows, and apply it to all",
                "pca.py",
                "tables features",
                deps=["data/splits", "data/embeddings"],
                params=["features"],
                outs=["data/features"],
            ),
            # It reads params.yaml as a file, so that a new order of the keys counts as a change.
            "design": self._stage(
                "Resolve each model to the designs that it chooses among",
                f"design.py {left_unscored}".strip(),
                deps=[self.library, "params.yaml", "data/code.json", *PREPARED],
                outs=["data/designs"],
            ),
        }

    def _train(self) -> Stages:
        def train(model: str, seeds: str) -> dict[str, Any]:
            return self._stage(
                "",
                f"train.py {model} {seeds}",
                deps=[f"data/designs/{model}.json"],
                outs=[f"data/fits/{model}/{seeds}.zip"],
            )

        subject = {"train_quantum": {"foreach": "${seeds}", "do": train("quantum", "${item}")}}
        return (subject if self.has_model else {}) | {
            "train": {"matrix": {"model": "${rivals}", "seeds": "${seeds}"}}
            | train("${item.model}", "${item.seeds}"),
            "solve": {"matrix": {"model": "${rules}"}} | train("${item.model}", "0"),
            "collect": self._stage(
                "Unpack a complete folder for each run",
                "collect.py",
                "fitting",
                deps=["data/designs", "data/fits"],
                params=["seeds"],
                outs=["data/runs", RUNS],
            ),
        }

    def _measure(self) -> Stages:
        stages = {
            name: self._stage(
                f"Score the models on {' and '.join(test_sets)}",
                f"evaluate.py {name} {' '.join(test_sets)}",
                f"{MODEL_CODE} fitting",
                deps=[*PREPARED, RUNS],
                outs=[f"data/evaluations/{name}.safetensors"],
            )
            for name, test_sets in self.evaluations.items()
        }
        for name in self.measures:
            desc, code, params, tables = MEASURES[name]
            outs = [f"data/measures/{table}.csv" for table in tables]
            stages[name] = self._stage(
                desc, f"{name}.py", code, deps=[*PREPARED, RUNS], params=params, outs=outs
            )
        return stages

    def _judge(self) -> Stages:
        described = [self.papers, "data/designs", "data/splits", "data/embeddings", RUNS]
        measured = ["data/measures", *(["data/evaluations"] if self.evaluations else [])]
        keep = self._stage(
            "Copy the models that git keeps, each at its best seed on validation",
            f"keep.py {' '.join(self.kept)}",
            f"{MODEL_CODE} stats analysis report",
            deps=[*described, "metrics"],
            outs=[{"models": {"cache": False}}],
        )
        return {
            "stats": self._stage(
                "Score every run, compare the models, and judge any paper's claims",
                "stats.py",
                f"tables {MODEL_CODE} stats analysis",
                deps=[*described, *measured, *self.evidence],
                params=["stats", "study", "data", "encoder", "features", "train"],
                outs=[{"metrics": {"cache": False}}],
            ),
            "report": self._stage(
                "Write the report, and print the results",
                "report.py",
                f"tables features {MODEL_CODE} fitting stats analysis hardware report",
                deps=[*described, "metrics", *self.evidence],
                params=["study", "stats"],
                outs=[{REPORT: {"cache": False}} if self.keeps_report else REPORT],
            ),
        } | ({"keep": keep} if self.kept else {})

    def _stage(
        self, desc: str, command: str, code: str = "", *, deps: Iterable[str], **keys: list[Any]
    ) -> dict[str, Any]:
        scripts = (f"{self.scripts}/{name}" for name in (command.split()[0], "layout.py"))
        folders = (f"{self.library}/{name}" for name in ("base", *code.split()) if code)
        stage = {"desc": desc, "cmd": f"python {self.scripts}/{command}"}
        stage |= {"deps": [*scripts, *folders, *deps], **keys}  # type: ignore[dict-item]
        return {key: value for key, value in stage.items() if value}
