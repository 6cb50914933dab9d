"""Time per prediction on one core, from raw text to an answer.

    python benchmarks/prediction.py [a saved model of pairs]

Speed does not depend on the values of the weights, so the transformers are timed as pretrained,
under a new output layer. Every model reads the same pairs of the bundled sample.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import torch
from timing import RESULTS, ROOT, commit, hardware
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import qhead
from qhead.base.errors import plain_errors
from qhead.base.files import write_json
from qhead.base.settings import read_settings
from qhead.models.saved import read_description
from qhead.references.evaluate import Classifier, quantise
from qhead.references.settings import FinetuneSettings, References, variants
from qhead.study.scaffold import SAMPLE

PARAMS = ROOT / "studies/transformers/params.yaml"
DEFAULT_MODEL = ROOT / "data/runs/quantum/0/qqp"
PAIRS = 32
REPEATS = 2

Pairs = list[tuple[str, str]]
Predict = Callable[[Pairs], object]


def references(scratch: Path) -> Iterator[tuple[str, Predict]]:
    max_tokens = read_settings(PARAMS, FinetuneSettings, "finetune").max_tokens
    for model, reference in read_settings(PARAMS, References, "references").items():
        for part in (AutoTokenizer, AutoModelForSequenceClassification):
            loaded = part.from_pretrained(reference.name, revision=reference.revision)
            loaded.save_pretrained(scratch / model)
        for name, quantised in variants(model, reference).items():
            if quantised:
                quantise(scratch / model, scratch / name)
            yield name, answering(Classifier(scratch / name, max_tokens, torch.device("cpu")))


def answering(classifier: Classifier) -> Predict:
    return lambda pairs: classifier.probabilities(pd.DataFrame(pairs)).argmax(axis=1)


def measure(name: str, predict: Predict, pairs: Pairs) -> dict[str, object]:
    def ms_a_pair(calls: list[Pairs]) -> float:
        start = time.process_time()
        for call in calls:
            predict(call)
        return round(1000 * (time.process_time() - start) / len(pairs), 3)

    predict(pairs[:2])
    alone = min(ms_a_pair([[pair] for pair in pairs]) for _ in range(REPEATS))
    batched = min(ms_a_pair([pairs]) for _ in range(REPEATS))
    print(f"{name}: {alone:.1f} ms alone, {batched:.1f} ms in a batch")
    return {"model": name, "ms_alone": alone, "ms_batched": batched}


def main(folder: Path) -> None:
    os.environ |= {"CUDA_VISIBLE_DEVICES": "", "TOKENIZERS_PARALLELISM": "false"}
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # our encoder asks joblib how many cores there are
    torch.set_num_threads(1)
    texts = pd.read_csv(SAMPLE)[["sentence1", "sentence2"]].sample(PAIRS, random_state=0)
    pairs = list(texts.itertuples(index=False, name=None))

    models = [measure(read_description(folder).design.name, qhead.load(folder).predict, pairs)]
    with TemporaryDirectory() as scratch:
        models += [measure(name, predict, pairs) for name, predict in references(Path(scratch))]
    words = sum(len(text.split()) for pair in pairs for text in pair) / PAIRS
    result = {"pairs": PAIRS, "words_a_pair": words, "models": models}
    write_json(RESULTS / "prediction.json", {"commit": commit(), "hardware": hardware(), **result})


if __name__ == "__main__":
    with plain_errors():
        main(Path(sys.argv[1]) if sys.argv[1:] else DEFAULT_MODEL)
