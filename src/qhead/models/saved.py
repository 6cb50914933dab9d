"""The saved-model format: a versioned description beside safetensors weights."""

from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import ValidationError, model_validator

from qhead.base.arrays import load_arrays, save_arrays
from qhead.base.errors import QheadError
from qhead.base.files import write_json
from qhead.base.settings import Settings, explain
from qhead.circuits.settings import FROM_ELSEWHERE, Execution, is_installed
from qhead.models.design import Design
from qhead.models.kinds import KINDS, model_class
from qhead.models.migrations import from_format_1
from qhead.models.model import Model

DESCRIPTION = "model.json"
WEIGHTS = "weights.safetensors"


class Description(Settings):
    format: Literal[2] = 2
    seed: int
    dataset: str
    inputs: int
    classes: int
    parameters: int  # those that were trained
    best_epoch: int
    epochs: int
    updates: int
    converged: bool = True  # in every fold too
    tuned_threshold: float | None  # for two classes: where validation F1 is highest
    design: Design

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, stored: Any) -> Any:
        is_old = isinstance(stored, dict) and stored.get("format") == 1
        return from_format_1(stored) if is_old else stored

    @classmethod
    def of(
        cls, model: Model, seed: int, dataset: str, converged: bool, threshold: float | None
    ) -> Self:
        return cls(
            seed=seed,
            dataset=dataset,
            inputs=model.inputs,
            classes=model.classes,
            parameters=model.size,
            best_epoch=model.history.best_epoch,
            epochs=len(model.history.curve),
            updates=model.history.updates,
            converged=converged,
            tuned_threshold=threshold,
            design=model.design,
        )


class SavedModel(NamedTuple):
    description: Description
    model: Model


def save_model(folder: Path, saved: SavedModel) -> None:
    write_json(folder / DESCRIPTION, saved.description.model_dump(mode="json"))
    save_arrays(folder / WEIGHTS, saved.model.state())


def load_model(
    folder: Path, execution: Execution | None = None, trust_code: bool = False
) -> SavedModel:
    """Open a model, with its circuit run as in training unless `execution` says otherwise."""
    description = read_description(folder)
    design = description.design
    if (kind := design.of_kind or design.kind) not in KINDS and not trust_code:
        raise QheadError(
            f"{folder} is a model of the kind {kind}, so opening it runs that code from the "
            "current folder. If you trust it, pass --trust-code, or trust_code=True."
        )
    if execution is not None:
        if design.circuit is None:
            raise QheadError(f"{folder}: {design.name} has no circuit to run on a backend.")
        design = design.model_copy(update={"execution": execution})
    elif not is_installed(backend := design.execution.backend):
        raise QheadError(
            f"{folder} was trained on {backend}, which is not installed. "
            "Install its plugin, or name the backend fast."
        )
    state = load_arrays(folder / WEIGHTS)
    try:
        model = model_class(design)(design, description.inputs, description.classes)
        model.seed = description.seed
        model.load_state(state)
    except QheadError:
        raise
    except (KeyError, RuntimeError, ValueError) as error:
        raise QheadError(
            f"{folder / WEIGHTS} belongs to another model. Copy the whole folder again. ({error})"
        ) from None
    return SavedModel(description, model)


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
