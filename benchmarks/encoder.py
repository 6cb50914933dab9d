"""Embedding and featurising, as a ratio to the rate of SentenceTransformer.encode alone.

    python benchmarks/encoder.py [pairs]

All read the same distinct texts of the bundled sample, with the model loaded and every core free.
"""

import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from timing import RESULTS, best_seconds, commit, hardware

from qhead.base.files import write_json
from qhead.features.encoder import Encoder
from qhead.features.encoder_settings import EncoderSettings
from qhead.features.featuriser import Featuriser
from qhead.features.rows import Rows, distinct_texts
from qhead.features.settings import FeatureSettings, PlusSettings
from qhead.study.scaffold import SAMPLE
from qhead.tables.schema import Schema

SCHEMA = Schema(kind="pair", columns=("sentence1", "sentence2"), label="label", classes=("0", "1"))
ROUNDS = 2


def main(pairs: int, cache: Path) -> None:
    os.environ["QHEAD_CACHE"] = str(cache)
    inputs = pd.read_csv(SAMPLE, nrows=pairs)[list(SCHEMA.columns)]
    index, texts = distinct_texts(inputs)
    encoder = Encoder(EncoderSettings())
    rows = Rows(index, encoder.embed(texts)[0], texts)

    def into_an_empty_store() -> None:
        shutil.rmtree(cache)
        encoder.embed(texts)

    work = {
        "bare": lambda: encoder.transformer.model.encode(texts),
        "embed": into_an_empty_store,
        "embed_again": lambda: encoder.embed(texts),
    }
    settings = FeatureSettings(plus=PlusSettings())
    for name in ("pca", "plus"):
        featuriser = Featuriser.fit(name, rows, settings, SCHEMA, encoder.settings)
        featuriser.transform(inputs[:2])
        work[f"transform_{name}"] = lambda fitted=featuriser: fitted.transform(inputs)

    # In turns, so that a busy moment does not fall on one of them alone.
    rounds = [{name: best_seconds(call, 0) for name, call in work.items()} for _ in range(ROUNDS)]
    rates = {name: len(texts) / min(seconds[name] for seconds in rounds) for name in work}
    for name, rate in rates.items():
        print(f"{name}: {rate:,.0f} texts a second, {rate / rates['bare']:.2f} of bare")
    result = {
        "commit": commit(),
        "hardware": hardware(),
        "encoder": encoder.settings.name,
        "device": encoder.transformer.model.device.type,
        "texts": len(texts),
        "texts_a_second": {name: round(rate, 1) for name, rate in rates.items()},
        "ratio_to_bare": {name: round(rate / rates["bare"], 3) for name, rate in rates.items()},
    }
    write_json(RESULTS / "encoder.json", result)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 500, Path(scratch, "cache"))
