from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from qhead.base.errors import QheadError
from qhead.base.files import read_json
from qhead.references import evaluate, loop, run
from qhead.references.batches import Tokens, skip_unread_tokens
from qhead.references.run import run_reference
from qhead.references.settings import FinetuneSettings

pytest.importorskip("accelerate")
pytest.importorskip("bitsandbytes")

ARCHITECTURES = ["bert", "distilbert"]
CPU = torch.device("cpu")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def tokens_of(reference, dataset):
    return Tokens(AutoTokenizer.from_pretrained(reference.name), dataset.inputs, 16)


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_a_model_learns_and_is_scored_before_and_after_quantising(
    kind, tiny, dataset, settings, tmp_path
):
    reference = tiny[kind].model_copy(update={"quantise": True})
    trained = run_reference("m", reference, dataset, settings, tmp_path / "run")

    whole, small = (tmp_path / "run" / name for name in ("m", "m_4bit"))
    before, after = (load_file(folder / "probabilities.safetensors") for folder in (whole, small))
    for split in ("validation", "test"):
        labels = dataset.rows["label"][dataset.rows["split"] == split].tolist()
        assert before[split].argmax(1).tolist() == after[split].argmax(1).tolist() == labels
        assert 0 < np.abs(before[split] - after[split]).max() < 0.05

    weights = load_file(trained / "model.safetensors")
    packed = load_file(next(trained.parent.glob("*/4bit/model.safetensors")))
    linear = [name for name in weights if ".layer." in name and weights[name].ndim == 2]
    assert len(linear) == 12
    assert all(packed[name].nbytes * 2 == weights[name].size for name in linear)
    np.testing.assert_array_equal(packed["classifier.weight"], weights["classifier.weight"])
    sizes = [read_json(folder / "size.json") for folder in (whole, small)]
    assert {size["parameters"] for size in sizes} == {sum(w.size for w in weights.values())}
    assert sizes[0]["bytes_on_disk"] > sizes[1]["bytes_on_disk"]


def test_an_interrupted_run_resumes_to_the_same_bytes(
    tiny, dataset, settings, tmp_path, monkeypatch
):
    settings = settings.model_copy(update={"epochs": 2})
    loop.finetune(tiny["bert"], dataset, settings, tmp_path / "undisturbed")

    schedule, steps = loop.learning_rate, []

    def interrupt_once(step, *rest):
        steps.append(step)
        if len(steps) == 20:
            raise KeyboardInterrupt
        return schedule(step, *rest)

    monkeypatch.setattr(loop, "SECONDS_A_CHECKPOINT", 0)
    monkeypatch.setattr(loop, "learning_rate", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        loop.finetune(tiny["bert"], dataset, settings, tmp_path / "resumed")
    assert not (tmp_path / "resumed").exists()
    loop.finetune(tiny["bert"], dataset, settings, tmp_path / "resumed")

    assert steps[19:21] == [9, 9]
    assert contents(tmp_path / "resumed") == contents(tmp_path / "undisturbed")
    assert not list(tmp_path.glob("*.safetensors"))


def test_finished_work_is_reused_until_what_decides_it_changes(
    tiny, dataset, tmp_path, monkeypatch
):
    reference, settings = tiny["distilbert"], FinetuneSettings(epochs=1)
    run_reference("m", reference, dataset, settings, tmp_path / "first")

    def refuse(*_):
        raise RuntimeError("worked again")

    monkeypatch.setattr(loop, "finetune", refuse)
    monkeypatch.setattr(evaluate, "evaluate", refuse)
    run_reference("m", reference, dataset, settings, tmp_path / "second")
    assert contents(tmp_path / "second") == contents(tmp_path / "first")

    relabelled = replace(dataset, rows=dataset.rows.assign(label=1 - dataset.rows["label"]))
    for changed in [
        (reference, relabelled, settings),
        (reference, dataset, settings.model_copy(update={"seed": 1})),
        (reference.model_copy(update={"revision": "1" * 40}), dataset, settings),
    ]:
        with pytest.raises(RuntimeError, match="worked again"):
            run_reference("m", *changed, tmp_path / "third")
    for code in ("TRAINING_CODE", "EVALUATION_CODE"):
        with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="worked again"):
            patch.setattr(run, code, ["settings.py"])
            run_reference("m", reference, dataset, settings, tmp_path / "third")


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_skipping_unread_tokens_changes_no_logit_or_gradient(kind, tiny, dataset):
    model = AutoModelForSequenceClassification.from_pretrained(tiny[kind].name).double()
    batch = tokens_of(tiny[kind], dataset).batch(np.arange(5), CPU)

    def logits_and_gradients():
        logits = model(**batch).logits
        return logits, torch.autograd.grad(logits.square().sum(), list(model.parameters()))

    expected = logits_and_gradients()
    skip_unread_tokens(model)
    torch.testing.assert_close(logits_and_gradients(), expected, rtol=0, atol=1e-12)


def test_an_epoch_holds_each_row_once_and_little_padding(tiny, dataset):
    tokens = tokens_of(tiny["bert"], dataset)
    batches = tokens.epoch(5, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(len(dataset.rows)))
    padded = sum(tokens.batch(rows, CPU)["input_ids"].numel() for rows in batches)
    assert padded < 1.03 * tokens.lengths.sum()


def test_the_learning_rate_rises_then_falls():
    settings = FinetuneSettings(learning_rate=1, warmup=0.25)
    rates = [loop.learning_rate(step, 8, settings) for step in range(8)]
    assert rates == pytest.approx([1 / 3, 2 / 3, 1, 5 / 6, 4 / 6, 3 / 6, 2 / 6, 1 / 6])


def test_a_diverging_run_fails_and_saves_nothing(tiny, dataset, tmp_path):
    settings = FinetuneSettings(learning_rate=1e30)
    with pytest.raises(QheadError, match="not finite"):
        run_reference("m", tiny["bert"], dataset, settings, tmp_path / "run")
    assert not list(tmp_path.rglob("*.safetensors"))


def test_a_missing_quantiser_is_named_before_training(tiny, dataset, settings, cache, monkeypatch):
    monkeypatch.setattr(run, "find_spec", lambda package: package != "bitsandbytes")
    reference = tiny["bert"].model_copy(update={"quantise": True})
    with pytest.raises(QheadError, match=r"bitsandbytes is not installed.*\[references\]"):
        run_reference("m", reference, dataset, settings, cache / "run")
    assert not cache.exists()
