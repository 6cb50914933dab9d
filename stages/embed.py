"""Embed each distinct text of each data set with the frozen encoder."""

from typing import Any

import layout

from qhead.base.files import read_json, replacing
from qhead.features.encoder import Encoder, describe
from qhead.features.encoder_settings import EncoderSettings
from qhead.features.tables import write_embeddings, write_no_embeddings
from qhead.tables.dataset import Dataset


def main() -> None:
    encoder = None
    with replacing(layout.EMBEDDINGS) as target:
        for name in layout.params("data", dict[str, Any]):
            dataset = Dataset.load(layout.SPLITS / name)
            if dataset.schema.kind == "numeric":
                write_no_embeddings(target / name)
            else:
                encoder = encoder or Encoder(layout.params("encoder", EncoderSettings))
                write_embeddings(dataset, encoder, target / name)
                print(f"{name}:", describe(read_json(target / name / "encoder.json")))


if __name__ == "__main__":
    layout.execute(main)
