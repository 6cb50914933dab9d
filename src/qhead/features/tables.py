"""A whole data set's embeddings and features, as files."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from qhead.base.errors import QheadError
from qhead.base.files import read_json, write_json
from qhead.features.encoder import Encoder
from qhead.features.featuriser import Featuriser
from qhead.features.rows import Rows, distinct_texts
from qhead.features.settings import EncoderSettings, FeatureSettings
from qhead.features.swaps import swapped_pairs
from qhead.tables.dataset import Dataset

NO_ENCODER = {
    "name": None,
    "revision": None,
    "max_tokens": None,
    "pooling": None,
    "parameters": 0,
    "texts": 0,
    "truncated": 0,
}


def write_embeddings(dataset: Dataset, encoder: Encoder, folder: Path) -> None:
    vectors, account = encoder.embed(distinct_texts(dataset.inputs)[1])
    write_json(folder / "encoder.json", account)
    save_file({"vectors": vectors}, folder / "vectors.safetensors")


def write_no_embeddings(folder: Path) -> None:
    write_json(folder / "encoder.json", NO_ENCODER)


def read_embeddings(dataset: Dataset, folder: Path) -> tuple[Rows, EncoderSettings | None]:
    """The data set's rows, and the settings that would embed new ones alike."""
    if dataset.schema.kind == "numeric":
        return Rows.of_numbers(dataset.inputs), None
    account = read_json(folder / "encoder.json")
    encoder = EncoderSettings(**{key: account[key] for key in EncoderSettings.model_fields})
    index, texts = distinct_texts(dataset.inputs)
    return Rows(index, load_file(folder / "vectors.safetensors")["vectors"], texts), encoder


def write_features(
    name: str,
    dataset: Dataset,
    rows: Rows,
    settings: FeatureSettings,
    encoder: EncoderSettings | None,
    folder: Path,
) -> None:
    """Fit the set `name` on the training split, and write it with every split's features."""
    splits = dataset.rows.groupby("split").indices
    labels = dataset.rows["label"].to_numpy(np.int64)
    featuriser = Featuriser.fit(name, rows[splits["train"]], settings, dataset.schema, encoder)
    tensors = {}
    for split, members in splits.items():
        tensors[f"{split}/x"] = featuriser.apply(rows[members])
        tensors[f"{split}/y"] = labels[members]
    if name == "plus" and settings.plus and settings.plus.swapped:
        x, y = tensors["train/x"], tensors["train/y"]
        if len(dataset.schema.classes) != 2:
            raise QheadError(
                "features.plus.swapped needs two classes, the second meaning a paraphrase. "
                "Set it to 0."
            )
        count = round(settings.plus.swapped * len(y))
        negatives = swapped_pairs(rows[splits["train"][y == 1]], count, featuriser.state)
        tensors["train/x"] = np.concatenate([x, featuriser.apply(negatives)])
        tensors["train/y"] = np.concatenate([y, np.zeros(len(negatives), np.int64)])
    featuriser.save(folder)
    save_file(tensors, folder / "rows.safetensors")
