"""The saved-model format: a versioned description beside safetensors weights."""

from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from qhead.base.errors import QheadError
from qhead.base.files import write_json
from qhead.base.settings import Settings, explain
from qhead.circuits.settings import FROM_ELSEWHERE, Execution, is_installed
from qhead.models.head import Head
from qhead.models.heads import build_head
from qhead.models.settings import Design

DESCRIPTION = "model.json"
WEIGHTS = "weights.safetensors"


class Description(Settings):
    format: Literal[1] = 1
    seed: int
    dataset: str
    inputs: int
    classes: int
    parameters: int  # those that were trained
    best_epoch: int
    epochs: int
    updates: int
    tuned_threshold: float | None  # for two classes: where validation F1 is highest
    design: Design


class SavedModel(NamedTuple):
    description: Description
    head: Head


def save_model(folder: Path, model: SavedModel) -> None:
    write_json(folder / DESCRIPTION, model.description.model_dump(mode="json"))
    # Training leaves the parameters as views of one vector, which safetensors will not store.
    weights = {name: tensor.clone() for name, tensor in model.head.state_dict().items()}
    save_file(weights, folder / WEIGHTS)


def load_model(folder: Path, execution: Execution | None = None) -> SavedModel:
    """Open a model, with its circuit run as in training unless `execution` says otherwise."""
    description = read_description(folder)
    design = description.design
    if execution is not None:
        if design.circuit is None:
            raise QheadError(f"{folder}: {design.name} has no circuit to run on a backend.")
        design = design.model_copy(update={"execution": execution})
    elif not is_installed(backend := design.execution.backend):
        raise QheadError(
            f"{folder} was trained on {backend}, which is not installed. "
            "Install its plugin, or name the backend fast."
        )
    head = build_head(design, description.inputs, description.classes, description.seed)
    try:
        head.load_state_dict(load_file(folder / WEIGHTS))
    except (SafetensorError, RuntimeError) as error:
        raise QheadError(
            f"{folder / WEIGHTS} is damaged or belongs to another model. "
            f"Copy the whole folder again. ({error})"
        ) from None
    return SavedModel(description, head.eval())


def read_description(folder: Path) -> Description:
    path = folder / DESCRIPTION
    if not path.is_file():
        raise QheadError(
            f"{folder} is not a saved model: it has no {DESCRIPTION}. "
            "Name a folder such as data/runs/<model>/<seed>/<dataset>."
        )
    try:
        return Description.model_validate_json(path.read_bytes(), context=FROM_ELSEWHERE)
    except ValidationError as error:
        raise QheadError(
            f"{explain(error, str(path))}\n"
            "The file is damaged, or a newer qhead saved it. Copy it again, or update qhead."
        ) from None
