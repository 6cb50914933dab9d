"""Carries a study over to the installed version of qhead."""

import shutil
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CommentedMap, YAMLError

from qhead.base import fingerprints
from qhead.base.errors import QheadError
from qhead.base.files import replacing
from qhead.study.scaffold import FORMAT_FILE, STUDY_FORMAT, write_fingerprints, write_pipeline

# What a rival circuit of 0.1.0 had where it stated nothing. It would now follow `model`.
CIRCUIT_OF_FORMAT_1 = {
    "qubits": 10,
    "layers": 6,
    "ansatz": "strongly_entangling",
    "encoding": "angle",
    "backend": "fast",
    "shots": None,
}


def upgrade_study(folder: Path) -> list[str]:
    """Record the installed code, and name the parts that changed."""
    if not (folder / fingerprints.FOLDER).is_dir():
        raise QheadError(
            f"{folder.resolve()} is not a study made by `qhead init`. Run this in one."
        )
    marker = folder / FORMAT_FILE
    stored = marker.read_text(encoding="utf-8").strip() if marker.is_file() else "1"
    if stored not in ("1", STUDY_FORMAT):
        raise QheadError(f"A newer qhead made this study ({marker} says {stored}). Update qhead.")
    changed = fingerprints.outdated(folder)
    if stored == "1" or "pipeline" in changed:
        yaml = YAML()
        yaml.preserve_quotes, yaml.width = True, 1_000_000
        try:
            params = yaml.load(folder / "params.yaml")
        except YAMLError as error:
            raise QheadError(f"params.yaml is not valid YAML: {error}") from None
        _keep_aside(folder, "dvc.yaml", "stages", "params.yaml")
        write_pipeline(folder, has_model=params.get("model") is not None)
        if stored == "1":
            _keep_meaning(params)
            with replacing(folder / "params.yaml") as draft:
                yaml.dump(params, draft)
            changed.append("params.yaml")
            with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
                ignored.write("\n/published/\n")
    write_fingerprints(folder)
    return changed


def _keep_meaning(params: dict[str, Any]) -> None:
    """State what a study of format 1 left to defaults that have since changed."""
    rivals = params.get("rivals") or {}
    for rival in rivals.values():
        if rival.get("kind") == "hybrid":
            circuit = rival.setdefault("circuit", {})
            gradient = "parameter_shift" if circuit.get("shots") else "adjoint"
            for key, value in (CIRCUIT_OF_FORMAT_1 | {"gradient": gradient}).items():
                circuit.setdefault(key, value)

    if any(source.get("paws") for source in (params.get("data") or {}).values()):
        _state(params.setdefault("hardware", CommentedMap()), "further_tests", ["paws"])

    # The headline was on accuracy, and otherwise followed the order of the keys.
    stats, data = params.setdefault("stats", CommentedMap()), params.get("data") or {}
    _state(stats, "metric", "accuracy")
    subject = "quantum"
    if params.get("model") is None and rivals:
        subject = min(rivals, key=lambda name: (name != subject, rivals[name]["kind"] != "hybrid"))
        _state(stats, "model", subject)
    twins = [name for name, rival in rivals.items() if rival.get("kind") == "no_circuit"]
    twins.sort(key=lambda name: rivals[name].get("of", "quantum") != subject)
    if len(twins) > 1:
        _state(stats, "twin", twins[0])
    limits = [rivals.get(name, {}).get("datasets") or data for name in (subject, *twins[:1])]
    names = [name for name in data if all(name in limit for limit in limits)]
    if len(data) > 1 and names:
        _state(stats, "dataset", min(names, key=lambda name: not data[name].get("large")))


def _state(block: CommentedMap, key: str, value: Any) -> None:
    """At the top of the block, since its last key owns the comment on the next block."""
    if key not in block:
        block.insert(0, key, value)


def _keep_aside(folder: Path, *names: str) -> None:
    """The user may have edited these, so they are kept."""
    shelf = folder / "before-upgrade"
    shelf /= str(len(list(shelf.glob("*"))) + 1)
    shelf.mkdir(parents=True)
    for name in names:
        # Under its own name, DVC would take the old dvc.yaml for a second pipeline.
        if (folder / name).is_dir():
            (folder / name).rename(shelf / f"{name}.old")
        elif (folder / name).exists():
            shutil.copyfile(folder / name, shelf / f"{name}.old")
