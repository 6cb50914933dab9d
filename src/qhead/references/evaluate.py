"""A fine-tuned model's answers, as trained or at 4 bits."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from safetensors.numpy import save_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer, BitsAndBytesConfig

from qhead.base.files import replacing, write_json
from qhead.base.progress import progress
from qhead.references.batches import Tokens, best_device, skip_unread_tokens
from qhead.tables.dataset import Dataset

ROWS_A_BATCH = 64


class Classifier:
    """A saved model, quantised or not, from raw texts to probabilities."""

    def __init__(self, folder: Path, max_tokens: int, device: torch.device) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model: Any = AutoModelForSequenceClassification.from_pretrained(
            folder, device_map=device
        )
        self.max_tokens = max_tokens
        skip_unread_tokens(self.model)
        for layer in self.model.modules():
            # Where the processor has bfloat16, bitsandbytes would switch to it, and fail on a
            # layer whose width is no multiple of 32.
            if hasattr(layer, "support_avx512bf16_for_cpu"):
                layer.support_avx512bf16_for_cpu = False

    @torch.no_grad()
    def probabilities(self, inputs: pd.DataFrame) -> NDArray[np.float32]:
        tokens = Tokens(self.tokenizer, inputs, self.max_tokens)
        result = np.empty((len(inputs), self.model.config.num_labels), np.float32)
        batches = tokens.by_length(np.arange(len(inputs)), ROWS_A_BATCH)
        for rows in progress(batches, "Predicting", unit=" batches"):
            logits = self.model(**tokens.batch(rows, self.model.device)).logits
            result[rows] = logits.float().softmax(dim=1).cpu().numpy()
        return result


def quantise(source: Path, target: Path) -> None:
    """Save a copy whose linear layers, all but the output layer, hold 4-bit NF4 weights."""
    nf4 = BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_compute_dtype=torch.float32,
        llm_int8_skip_modules=["^classifier"],  # a bare name would match pre_classifier too
    )
    model = AutoModelForSequenceClassification.from_pretrained(
        source, quantization_config=nf4, device_map=best_device()
    )
    with replacing(target) as folder:
        model.save_pretrained(folder)
        AutoTokenizer.from_pretrained(source).save_pretrained(folder)


def evaluate(model: Path, dataset: Dataset, max_tokens: int, target: Path) -> None:
    """Write a model's size and its probabilities, both from the files as they lie on disk."""
    classifier = Classifier(model, max_tokens, best_device())
    probabilities = {
        split: classifier.probabilities(dataset.inputs[dataset.rows["split"] == split])
        for split in ("validation", "test")
    }
    size = {
        "parameters": classifier.model.num_parameters(),
        "bytes_on_disk": sum(file.stat().st_size for file in model.glob("*.safetensors")),
    }
    with replacing(target) as folder:
        write_json(folder / "size.json", size)
        save_file(probabilities, folder / "probabilities.safetensors")
