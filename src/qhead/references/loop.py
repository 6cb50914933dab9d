"""Fine-tuning that can be interrupted at any moment and resumed with the same result."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from qhead.base.errors import QheadError
from qhead.base.files import replacing, write_csv
from qhead.base.progress import progress
from qhead.references.batches import Tokens, best_device, skip_unread_tokens
from qhead.references.settings import FinetuneSettings, Reference
from qhead.tables.dataset import Dataset

SECONDS_A_CHECKPOINT = 180
MAX_GRADIENT_NORM = 1.0


def finetune(
    reference: Reference, dataset: Dataset, settings: FinetuneSettings, target: Path
) -> None:
    """Train every weight on the training split, and save the last step's model as `target`."""
    torch.manual_seed(settings.seed)
    tokenizer = AutoTokenizer.from_pretrained(reference.name, revision=reference.revision)
    model: Any = AutoModelForSequenceClassification.from_pretrained(
        reference.name,
        revision=reference.revision,
        id2label=dict(enumerate(dataset.schema.classes)),
        dtype=torch.float32,
        use_safetensors=True,
    )
    skip_unread_tokens(model.to(best_device()).train())

    is_train = dataset.rows["split"] == "train"
    tokens = Tokens(tokenizer, dataset.inputs[is_train], settings.max_tokens)
    labels = torch.tensor(dataset.rows["label"][is_train].tolist(), device=model.device)
    checkpoint = target.with_suffix(".safetensors")
    losses = train(model, tokens, labels, settings, checkpoint)

    with replacing(target) as folder:
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        curve = ({"step": step, "train_loss": loss} for step, loss in enumerate(losses, 1))
        write_csv(folder / "curve.csv", curve)
    checkpoint.unlink(missing_ok=True)


def train(
    model: Any, tokens: Tokens, labels: torch.Tensor, settings: FinetuneSettings, checkpoint: Path
) -> list[float]:
    """The loss at each step."""
    rng = np.random.default_rng(settings.seed)
    size = settings.batch_size
    batches = [rows for _ in range(settings.epochs) for rows in tokens.epoch(size, rng)]
    # Seeding dropout at each step leaves no generator's state for a checkpoint to hold.
    dropout_seeds = rng.integers(2**32, size=len(batches))
    optimiser = _adamw(model, settings)
    losses = _restore(checkpoint, model, optimiser) if checkpoint.exists() else []

    saved_at = time.monotonic()
    steps = range(len(losses), len(batches))
    bar = progress(steps, "Fine-tuning", initial=steps.start, total=steps.stop, unit=" steps")
    for step in bar:
        torch.manual_seed(dropout_seeds[step])
        for group in optimiser.param_groups:
            group["lr"] = learning_rate(step, len(batches), settings)
        rows = batches[step]
        loss = model(**tokens.batch(rows, model.device), labels=labels[rows]).loss
        losses.append(loss.item())
        if not math.isfinite(losses[-1]):
            raise QheadError(f"The loss at step {step + 1} is not finite. Lower learning_rate.")
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM)
        optimiser.step()
        optimiser.zero_grad()

        bar.set_postfix(loss=f"{np.mean(losses[-20:]):.3f}", refresh=False)
        if time.monotonic() - saved_at >= SECONDS_A_CHECKPOINT:
            _save(checkpoint, model, optimiser, losses)
            saved_at = time.monotonic()
    return losses


def learning_rate(step: int, steps: int, settings: FinetuneSettings) -> float:
    """A straight rise over the warm-up, then a straight fall. No step is taken at zero."""
    warmup = math.ceil(settings.warmup * steps)
    share = (step + 1) / (warmup + 1) if step < warmup else (steps - step) / (steps - warmup)
    return settings.learning_rate * share


def _adamw(model: torch.nn.Module, settings: FinetuneSettings) -> torch.optim.AdamW:
    matrices = [weight for weight in model.parameters() if weight.ndim > 1]
    biases_and_gains = [weight for weight in model.parameters() if weight.ndim <= 1]
    groups: list[dict[str, Any]] = [
        {"params": matrices},
        {"params": biases_and_gains, "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)


def _save(
    path: Path, model: torch.nn.Module, optimiser: torch.optim.AdamW, losses: list[float]
) -> None:
    moments = {
        f"adamw/{index}/{name}": value
        for index, state in optimiser.state_dict()["state"].items()
        for name, value in state.items()
    }
    with replacing(path) as draft:
        save_file({**model.state_dict(), **moments, "losses": torch.tensor(losses)}, draft)


def _restore(path: Path, model: torch.nn.Module, optimiser: torch.optim.AdamW) -> list[float]:
    tensors = load_file(path)
    model.load_state_dict({name: tensors.pop(name) for name in model.state_dict()})
    losses = tensors.pop("losses").tolist()
    saved = optimiser.state_dict()
    for key, value in tensors.items():
        _, index, name = key.split("/")
        # A loaded tensor maps the file, which the next checkpoint replaces.
        saved["state"].setdefault(int(index), {})[name] = value.clone()
    optimiser.load_state_dict(saved)
    return losses
