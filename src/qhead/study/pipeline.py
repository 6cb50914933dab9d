"""The repository's own dvc.yaml, restated for a study that lives elsewhere."""

from io import StringIO

from ruamel.yaml import YAML

from qhead.base import fingerprints

# Only study 1 has PAWS, the fine-tuned references and their timings.
PAPER_STAGES = ("evaluate_paws",)
PAPER_FILES = ("data/paws.safetensors", "references.csv", "benchmarks/results/prediction.json")


def standalone_pipeline(inputs: str) -> str:
    """`inputs` is the folder that holds the user's table, and any encoder of their own."""
    yaml = YAML()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 100
    pipeline = yaml.load(fingerprints.PIPELINE / "dvc.yaml")
    pipeline["vars"][0]["library"] = fingerprints.FOLDER
    stages = pipeline["stages"]
    for name in PAPER_STAGES:
        del stages[name]
    for stage in stages.values():
        for path in set(PAPER_FILES).intersection(stage.get("deps", ())):
            stage["deps"].remove(path)
    for name in ("download", "embed"):
        stages[name]["deps"].append(inputs)
    text = StringIO()
    yaml.dump(pipeline, text)
    return text.getvalue()
