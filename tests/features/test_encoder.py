import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file
from sentence_transformers import SentenceTransformer
from transformers import AutoModel, AutoTokenizer

from qhead.base.errors import QheadError
from qhead.base.files import read_json, write_json
from qhead.features import transformer
from qhead.features.checkpoint import CONFIGURATION, model_folder
from qhead.features.encoder import Encoder, describe
from qhead.features.encoder_settings import EncoderSettings
from qhead.features.store import Embedded, open_store
from qhead.features.transformer import Transformer


def encoder(folder, **options):
    return Encoder(EncoderSettings(name=str(folder), **options))


@pytest.fixture
def forwarded(monkeypatch):
    """The texts that reach the network."""
    seen, forward = [], Transformer._forward
    monkeypatch.setattr(
        Transformer, "_forward", lambda self, batch: seen.extend(batch) or forward(self, batch)
    )
    return seen


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    return tmp_path / "hub"


def test_the_default_encoder_agrees_with_its_library_and_then_needs_no_network(monkeypatch, capfd):
    texts = ["Where is the station?", "NA", "", "Çà et là 東京", "over and " * 200]
    folder = model_folder(EncoderSettings().name, None)
    expected = SentenceTransformer(str(folder)).encode(texts)
    capfd.readouterr()

    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda *call: attempts.append(call))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *call, **_: attempts.append(call) or [])
    vectors, account = Encoder(EncoderSettings(name="all-MiniLM-L6-v2")).embed(texts)

    np.testing.assert_allclose(vectors, expected, atol=1e-5)
    assert not attempts
    assert capfd.readouterr().out == ""
    assert account["revision"] == folder.name
    assert len(folder.name) == 40
    assert (account["max_tokens"], account["truncated"]) == (256, 1)
    assert account["parameters"] == 22_713_216


def test_first_token_pooling_is_berts_last_hidden_state(bert, texts):
    tokens = AutoTokenizer.from_pretrained(bert)(
        texts[:40], truncation=True, max_length=25, padding=True, return_tensors="pt"
    )
    expected = AutoModel.from_pretrained(bert)(**tokens).last_hidden_state[:, 0].detach()
    vectors = encoder(bert, max_tokens=25, pooling="first_token").encode(texts[:40])
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


def test_a_model_of_static_vectors_can_be_the_encoder(bert, texts, tmp_path):
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    static = StaticEmbedding(AutoTokenizer.from_pretrained(bert), embedding_dim=8)
    model = SentenceTransformer(modules=[static])
    model.save(str(tmp_path / "static"), create_model_card=False)
    vectors, account = encoder(tmp_path / "static", max_tokens=256).embed(texts[:20])
    np.testing.assert_allclose(vectors, model.encode(texts[:20]), atol=1e-6)
    assert (account["max_tokens"], account["truncated"]) == (None, 0)


def without_weights(bert, folder, part):
    path = shutil.copytree(bert, folder) / "model.safetensors"
    save_file({name: array for name, array in load_file(path).items() if part not in name}, path)
    return folder


@pytest.mark.parametrize("part", ["layer.0", "output.dense.bias", "word_embeddings"])
def test_missing_weights_are_refused(bert, tmp_path, part):
    with pytest.raises(QheadError, match=f"lack .* of its weights, such as .*{part}"):
        encoder(without_weights(bert, tmp_path / "model", part)).encode(["text"])


def test_an_unused_pooler_may_be_missing(bert, tmp_path):
    vectors = encoder(without_weights(bert, tmp_path / "model", "pooler")).encode(["text"])
    np.testing.assert_array_equal(vectors, encoder(bert).encode(["text"]))


def test_a_missing_vocabulary_is_refused(bert, tmp_path):
    folder = shutil.copytree(
        bert, tmp_path / "model", ignore=shutil.ignore_patterns("tok*", "voc*")
    )
    with pytest.raises(QheadError, match="lack a vocabulary"):
        encoder(folder).encode(["text"])


def test_a_saved_width_and_prompt_are_honoured_but_not_for_a_model_of_format_1(bert, tmp_path):
    model = SentenceTransformer(
        str(bert), truncate_dim=7, prompts={"query": "find "}, default_prompt_name="query"
    )
    folder, texts = tmp_path / "model", ["one", "two words"]
    model.save(str(folder), create_model_card=False)
    for prompt in (None, "", "other "):
        vectors = encoder(folder, prompt=prompt).encode(texts)
        np.testing.assert_allclose(vectors, model.encode(texts, prompt=prompt), atol=1e-5)
    assert vectors.shape == (2, 7)

    before = Encoder(EncoderSettings(name=str(folder), pooling="first_token").as_in_format_1())
    plain = encoder(bert, pooling="first_token")
    np.testing.assert_allclose(before.encode(texts), plain.encode(texts), atol=1e-5)


def test_a_chat_template_is_fetched_applied_and_counted(bert, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "model")
    template = folder / "chat_template.jinja"
    template.write_text("{% for m in messages %}user {{ m['content'] }} end{% endfor %}")
    assert any(map(template.match, CONFIGURATION))
    texts = ["abc", "abcd"]
    vectors, account = encoder(folder, max_tokens=10).embed(texts)
    model = SentenceTransformer(str(folder))
    model.max_seq_length = 10
    np.testing.assert_allclose(vectors, model.encode(texts), atol=1e-5)
    assert not np.allclose(vectors, encoder(bert, max_tokens=10).encode(texts), atol=1e-2)
    assert account["truncated"] == 1


def test_the_first_token_of_a_causal_model_is_refused(bert, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "model")
    write_json(folder / "config.json", read_json(folder / "config.json") | {"is_decoder": True})
    with pytest.raises(QheadError, match="causal"):
        encoder(folder, pooling="first_token").encode(["text"])


@pytest.mark.parametrize("zeroed", [False, True])
@pytest.mark.parametrize("count", [3, 40, 300])
def test_a_store_that_lost_its_tail_serves_no_wrong_vector(tmp_path, count, zeroed):
    vectors = np.random.default_rng(0).random((count, 384), np.float32)
    texts, path = [str(row) for row in range(count)], tmp_path / "store.sqlite"
    with open_store(path) as store:
        store.add(Embedded(text, vectors[int(text)], False) for text in texts)
    path.write_bytes(path.read_bytes()[:-300] + bytes(300 * zeroed))
    with pytest.raises(QheadError, match="delete it"), open_store(path) as store:
        list(store.fetch(texts))


def test_a_store_of_another_version_is_not_served(bert, forwarded, monkeypatch):
    encoder(bert).embed(["text"])
    monkeypatch.setattr("qhead.features.store.VERSION", 0)
    encoder(bert).embed(["text"])
    assert forwarded == ["text", "text"]


def test_loading_and_embedding_are_silent(bert, capfd):
    encoder(bert).embed(["a few words", "x" * 90])
    assert tuple(capfd.readouterr()) == ("", "")


def test_texts_that_are_cut_short_are_counted_even_from_the_store(bert):
    texts = ["a" * 7, "b" * 8, "c" * 9, "d" * 50]  # and two special tokens each
    counts = [encoder(bert, max_tokens=10).embed(texts)[1]["truncated"] for _ in range(2)]
    assert counts == [2, 2]
    account = encoder(bert, max_tokens=10, prompt="q ").embed(texts)[1]
    assert "4 distinct texts, 3 (75.0%) cut short at 10 tokens" in describe(account)


def test_the_number_of_threads_changes_no_byte(bert, texts, monkeypatch):
    before, results = torch.get_num_threads(), set()
    for workers, threads in [(1, 2), (3, 1)]:
        monkeypatch.setattr(transformer, "cpu_count", lambda count=workers: count)
        torch.set_num_threads(threads)
        results.add(encoder(bert).encode(texts).tobytes())
        assert torch.get_num_threads() == threads
    torch.set_num_threads(before)
    assert len(results) == 1


def test_only_new_texts_are_embedded(bert, texts, forwarded):
    first, _ = encoder(bert).embed(texts[:30])
    second, _ = encoder(bert).embed(texts[20:50])
    assert sorted(forwarded) == sorted(texts[:50])
    np.testing.assert_array_equal(first[20:], second[:10])


@pytest.mark.parametrize(
    "options", [{"max_tokens": 8}, {"pooling": "first_token"}, {"prompt": "query "}]
)
def test_other_options_do_not_share_vectors(bert, texts, options):
    usual, _ = encoder(bert).embed(texts[:5])
    assert not np.allclose(encoder(bert, **options).embed(texts[:5])[0], usual)


def test_an_interrupted_run_resumes_with_the_same_bytes(bert, texts, monkeypatch, forwarded):
    monkeypatch.setattr(transformer, "GPU_BATCH_TOKENS", transformer.CPU_BATCH_TOKENS)
    expected = encoder(bert).encode(texts)
    batches = Transformer.batches

    def interrupted(self, texts):
        yield from list(batches(self, texts))[:-2]
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Transformer, "batches", interrupted)
        encoder(bert).embed(texts)
    forwarded.clear()
    assert encoder(bert).embed(texts)[0].tobytes() == expected.tobytes()
    assert 0 < len(forwarded) < len(texts)


@pytest.mark.parametrize("pad", [False, True])
def test_what_is_left_of_a_plan_is_planned_alike(texts, pad):
    plan = transformer.plan_batches({text: len(text) for text in texts}, 300, pad=pad)
    done = {text for batch in plan[:9] for text in batch}
    left = {text: len(text) for text in texts if text not in done}
    assert transformer.plan_batches(left, 300, pad=pad) == plan[9:]
    assert max(len(batch) * len(batch[0]) for batch in plan) <= 300


def test_stored_texts_need_no_torch(bert):
    encoder(bert).embed(["seen before"])
    script = (
        "import sys, qhead.features.tables as t;"
        "t.Encoder(t.EncoderSettings(name=sys.argv[1])).embed(['seen before']);"
        "assert not {'torch', 'sentence_transformers', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, bert], check=True)


def test_processes_can_fill_one_store_at_once(tmp_path):
    script = (
        "import sys, pathlib, numpy, qhead.features.store as s\n"
        "with s.open_store(pathlib.Path(sys.argv[1])) as store:\n"
        "    for n in range(int(sys.argv[2]), 60, 2):\n"
        "        store.add([s.Embedded(str(n), numpy.full(3, n), False)])"
    )
    path = tmp_path / "store.sqlite"
    writers = [subprocess.Popen([sys.executable, "-c", script, path, start]) for start in "010"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    with open_store(path) as store:
        store.add([Embedded("7", np.zeros(3), False)])
        found = {text: vector[0] for text, vector, _ in store.find([str(n) for n in range(60)])}
    assert found == {str(n): n for n in range(60)}


def test_the_store_holds_no_text_and_a_damaged_one_is_named(bert, cache):
    encoder(bert).embed(["confidential"])
    (path,) = cache.rglob("*.sqlite")
    assert b"confidential" not in path.read_bytes()
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(QheadError, match=f"{path.name}.*delete it"):
        encoder(bert).embed(["confidential"])


def test_a_folder_is_known_by_its_content(bert, tmp_path):
    revision = encoder(bert).settings.revision
    copy = shutil.copytree(bert, tmp_path / "modèle copié")
    (copy / ".DS_Store").write_text("")
    assert encoder(copy).settings.revision == revision
    (copy / "config.json").write_text("{}")
    with pytest.raises(QheadError, match=r"encoder\.revision"):
        encoder(copy, revision=revision)


@pytest.mark.parametrize("name", ["nobody/no-such-model", "models/my/encoder", "./absent"])
def test_a_wrong_name_is_explained(name, hub_cache):
    with pytest.raises(QheadError, match=rf"encoder\.name: {name} is not a folder"):
        encoder(name)


def test_a_cached_copy_that_may_lack_its_pooling_is_not_trusted(bert, hub_cache):
    revision = "0" * 40
    snapshot = shutil.copytree(bert, hub_cache / "models--some--model" / "snapshots" / revision)
    with pytest.raises(QheadError, match="could not be fetched"):
        model_folder("some/model", revision)
    (snapshot / "modules.json").write_text("[]")
    assert model_folder("some/model", revision) == snapshot


def test_a_folder_without_a_model_is_explained(tmp_path):
    with pytest.raises(QheadError, match="cannot load"):
        encoder(tmp_path).encode(["text"])


def test_more_tokens_than_the_model_reads_are_refused(bert):
    with pytest.raises(QheadError, match=r"max_tokens is 65.*at most 64"):
        encoder(bert, max_tokens=65).encode(["text"])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_a_gpu_is_used_and_agrees_with_the_cpu(bert, texts):
    on_gpu = encoder(bert)
    expected = SentenceTransformer(str(bert), device="cpu").encode(texts)
    np.testing.assert_allclose(on_gpu.embed(texts)[0], expected, atol=1e-4)
    assert on_gpu.transformer.model.device.type == "cuda"
