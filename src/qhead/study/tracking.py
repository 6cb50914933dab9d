"""Makes sure that DVC watches every file that a study reads.

Otherwise an edit to such a file would leave old results looking current.
"""

from pathlib import Path
from typing import Any

from qhead.base.errors import QheadError
from qhead.base.fingerprints import LIBRARY
from qhead.base.own_code import source_files
from qhead.base.sources import source_digest
from qhead.base.yaml import read_yaml
from qhead.circuits.own.sources import data_files
from qhead.fitting.contender import Contender
from qhead.models.kinds import KINDS, kind_class
from qhead.study.params import Params
from qhead.tables.settings import TableSettings

# What stages/train.py imports.
TRAINING = ("qhead.fitting.folders", "qhead.fitting.seeds", "qhead.base.progress")


def require_tracked(params: Params, pipeline: Path) -> None:
    stages, study = read_yaml(pipeline)["stages"], pipeline.parent
    _require_blocks(params, stages, pipeline.name)
    tables = (source for source in params.data.values() if isinstance(source, TableSettings))
    read = [("download", Path(file)) for table in tables for file in table.files]
    if (study / params.encoder.name).is_dir():
        read.append(("embed", Path(params.encoder.name)))
    read += [("plan", file) for file in own_files(params, study)]

    for stage, path in read:
        # Resolved, since inputs/../x.csv and a link both lead out of the folder that is watched.
        watched = ((study / dep).resolve() for dep in stages[stage]["deps"])
        if not any((study / path).resolve().is_relative_to(dep) for dep in watched):
            raise QheadError(
                f"The study reads {path.as_posix()}, but DVC would not notice a change to it. "
                f"Add it to the deps of the stage `{stage}` in {pipeline.name}."
            )


def own_files(params: Params, study: Path) -> list[Path]:
    """The user's circuits and kinds of model, with all that they import from the study."""
    entries = params.entries.values()
    circuits = (variant.circuit for entry in entries for variant in entry.variants)
    ansatzes = sorted({circuit.ansatz for circuit in circuits if circuit})
    names = [*(entry.kind for entry in entries), *(a for a in ansatzes if not data_files(a))]
    modules = (name.partition(":")[0] for name in names if ":" in name)
    return [*source_files(modules, study), *(file for a in ansatzes for file in data_files(a))]


def code_digest(contender: Contender) -> str:
    """Of the code that training this model runs."""
    designs = [own[0].design for own in contender.candidates.values()]
    kinds = {design.of_kind or design.kind for design in designs}
    built_in = [kind_class(kind).__module__ for kind in kinds if kind in KINDS]
    own = source_files((kind.partition(":")[0] for kind in kinds if kind not in KINDS), Path())
    # A user's kind may build on any of ours.
    library = [LIBRARY.name] if own else source_files([*TRAINING, *built_in], LIBRARY.parent)
    return source_digest(*(LIBRARY.parent / file for file in library), *own)


def _require_blocks(params: Params, stages: dict[str, Any], pipeline: str) -> None:
    """DVC would stop at the first stage whose block is missing, even one that has defaults."""
    if params.model is not None and "train_quantum" not in stages:
        raise QheadError(f"{pipeline} does not train `model`. Move that block under rivals.")
    if params.model is None and "train_quantum" in stages:
        raise QheadError("params.yaml: model is missing. Add it, if only as `model: {qubits: 4}`.")
    for name, stage in stages.items():
        for key in stage.get("params", ()):
            if isinstance(key, str) and key not in params.model_fields_set:
                raise QheadError(
                    f"params.yaml: {key} is missing, and the stage `{name}` watches it. "
                    f"For its defaults, add the line `{key}: {{}}`."
                )
