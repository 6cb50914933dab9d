"""Fit each feature set on the training split, and apply it to every split."""

from typing import Any

import layout

from qhead.base.files import replacing
from qhead.features.settings import FeatureSettings
from qhead.features.tables import read_embeddings, write_features
from qhead.tables.dataset import Dataset


def main() -> None:
    settings = layout.params("features", FeatureSettings)
    with replacing(layout.FEATURES) as target:
        for name in layout.params("data", dict[str, Any]):
            dataset = Dataset.load(layout.SPLITS / name)
            rows, encoder = read_embeddings(dataset, layout.EMBEDDINGS / name)
            for feature_set in settings.sets(dataset.schema.kind):
                folder = target / feature_set / name
                write_features(feature_set, dataset, rows, settings, encoder, folder)


if __name__ == "__main__":
    layout.execute(main)
