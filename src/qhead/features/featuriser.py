"""A fitted feature set: the one path from rows to numbers, in a study and in prediction."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import TypeAdapter
from threadpoolctl import ThreadpoolController

from qhead.base.arrays import load_arrays, save_arrays
from qhead.base.errors import QheadError
from qhead.base.files import read_json, write_json
from qhead.features.checkpoint import FOLDER_REVISION, find_folder
from qhead.features.columns import Categories, apply_columns, fit_columns
from qhead.features.encoder import Encoder
from qhead.features.encoder_settings import EncoderSettings
from qhead.features.rows import Rows, State, distinct_texts
from qhead.features.sets import FEATURE_SETS
from qhead.features.settings import FeatureSettings
from qhead.tables.cells import as_text
from qhead.tables.inputs import categories_of
from qhead.tables.schema import Schema

FORMAT = 2
# Found once: the search takes a quarter as long as encoding a pair. NumPy's is loaded by now.
THREAD_POOLS = ThreadpoolController()


@dataclass(frozen=True)
class Description:
    """features.json"""

    format: int
    name: str
    width: int
    schema: Schema
    encoder: EncoderSettings | None
    categories: Categories = ()


@dataclass(frozen=True)
class Featuriser:
    description: Description
    state: State
    folder: Path = Path()  # where it was loaded from

    @property
    def schema(self) -> Schema:
        return self.description.schema

    @classmethod
    def fit(
        cls,
        name: str,
        train: Rows,
        settings: FeatureSettings,
        schema: Schema,
        encoder: EncoderSettings | None,
    ) -> "Featuriser":
        state: State = {}
        categories: Categories = ()
        if schema.kind == "numeric":
            state, categories = fit_columns(train)
            train = apply_columns(train, state, categories)
        # One thread sums in one order.
        with THREAD_POOLS.limit(limits=1, user_api="blas"):
            state |= FEATURE_SETS[name].fit(train, settings)
        state = {key: np.ascontiguousarray(array) for key, array in state.items()}
        width = FEATURE_SETS[name].apply(train[:1], state).shape[1]
        return cls(Description(FORMAT, name, width, schema, encoder, categories), state)

    def transform(self, inputs: pd.DataFrame) -> NDArray[np.float32]:
        """`(rows, width)` features of raw inputs, one column for each of the schema's."""
        if inputs.shape[1] != len(self.schema.columns):
            wanted = ", ".join(self.schema.columns)
            raise QheadError(f"The model reads the columns {wanted}, but got {inputs.shape[1]}.")
        if inputs.empty:
            return np.empty((0, self.description.width), np.float32)
        if self.schema.kind == "numeric":
            count = len(self.schema.categorical)
            if count:
                cells = as_text(inputs.iloc[:, -count:]).set_axis(self.schema.categorical, axis=1)
                categories = cells.apply(lambda c: categories_of(c, c.name in self.schema.cased))
                inputs = pd.concat([inputs.iloc[:, :-count], categories], axis=1)
            return self.apply(Rows.of_table(inputs, count))
        index, texts = distinct_texts(inputs)
        if (index < 0).any() or not all(isinstance(text, str) for text in texts):
            raise QheadError("The model reads text, but some inputs are missing or not text.")
        return self.apply(Rows(index, self.encoder.encode(texts), texts))

    def apply(self, rows: Rows) -> NDArray[np.float32]:
        """`(rows, width)` features of rows that are already embedded."""
        apply = FEATURE_SETS[self.description.name].apply
        parts = rows.chunks()
        if self.schema.kind == "numeric":
            parts = (apply_columns(part, self.state, self.description.categories) for part in parts)
        with THREAD_POOLS.limit(limits=1, user_api="blas"):
            chunks = [apply(part, self.state).astype(np.float32) for part in parts]
        return np.concatenate([np.empty((0, self.description.width), np.float32), *chunks])

    @cached_property
    def encoder(self) -> Encoder:
        settings = self.description.encoder
        assert settings and settings.revision, "numeric rows have no encoder"
        if settings.revision.startswith(FOLDER_REVISION):
            folder = find_folder(settings.name, settings.revision, self.folder)
            settings = settings.model_copy(update={"name": str(folder)})
        return Encoder(settings)

    def save(self, folder: Path) -> None:
        write_json(folder / "features.json", TypeAdapter(Description).dump_python(self.description))
        save_arrays(folder / "features.safetensors", self.state)

    @classmethod
    def load(cls, folder: Path) -> "Featuriser":
        try:
            description = TypeAdapter(Description).validate_python(
                read_json(folder / "features.json")
            )
            state = load_arrays(folder / "features.safetensors")
        except (OSError, ValueError):
            raise QheadError(
                f"features.json or features.safetensors in {folder} is missing or damaged. "
                "Copy the model's whole folder again."
            ) from None
        if description.format not in (1, FORMAT) or description.name not in FEATURE_SETS:
            raise QheadError(
                f"{folder} was saved by another version of qhead. Use that one, or train it again."
            )
        if description.format == 1 and description.encoder:
            description = replace(description, encoder=description.encoder.as_in_format_1())
        return cls(description, state, folder)
