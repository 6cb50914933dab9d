"""A whole data set's embeddings and features, as files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qhead.base.arrays import load_arrays, save_arrays
from qhead.base.files import read_json, write_json
from qhead.features.encoder import Encoder
from qhead.features.encoder_settings import EncoderSettings
from qhead.features.partitions import featurise
from qhead.features.rows import Rows, distinct_texts
from qhead.features.settings import FeatureSettings
from qhead.tables.dataset import Dataset

NO_ENCODER = dict.fromkeys(EncoderSettings.model_fields) | {
    "parameters": 0,
    "texts": 0,
    "truncated": 0,
}


def embedded_rows(dataset: Dataset, vectors: NDArray[np.float32] | None) -> Rows:
    """`vectors` are those of its distinct texts. A table of numbers and categories has none."""
    if vectors is None:
        return Rows.of_table(dataset.inputs, len(dataset.schema.categorical))
    index, texts = distinct_texts(dataset.inputs)
    return Rows(index, vectors, texts)


def settings_used(account: dict[str, Any]) -> EncoderSettings:
    """From an encoder's account of its work, the settings that would embed new texts alike."""
    return EncoderSettings(**{key: account[key] for key in EncoderSettings.model_fields})


def write_embeddings(dataset: Dataset, encoder: Encoder, folder: Path) -> None:
    vectors, account = encoder.embed(distinct_texts(dataset.inputs)[1])
    write_json(folder / "encoder.json", account)
    save_arrays(folder / "vectors.safetensors", {"vectors": vectors})


def write_no_embeddings(folder: Path) -> None:
    write_json(folder / "encoder.json", NO_ENCODER)


def read_embeddings(dataset: Dataset, folder: Path) -> tuple[Rows, EncoderSettings | None]:
    """The data set's rows, and the settings that would embed new ones alike."""
    if dataset.schema.kind == "numeric":
        return embedded_rows(dataset, None), None
    vectors = load_arrays(folder / "vectors.safetensors")["vectors"]
    return embedded_rows(dataset, vectors), settings_used(read_json(folder / "encoder.json"))


def write_features(
    name: str,
    dataset: Dataset,
    rows: Rows,
    settings: FeatureSettings,
    encoder: EncoderSettings | None,
    folder: Path,
) -> None:
    featuriser, arrays = featurise(name, dataset, rows, settings, encoder)
    featuriser.save(folder)
    save_arrays(folder / "rows.safetensors", arrays)
