from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from qhead.base.errors import QheadError
from qhead.tables import downloads
from qhead.tables.downloads import PinnedFile, fetch

CONTENT = b"the pinned bytes"


class Replies(BaseHTTPRequestHandler):
    def do_GET(self):
        reply = self.server.replies.pop(0)
        self.send_response(404 if reply == "missing" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        if reply == "stalled":
            self.server.finished.wait(5)
        else:
            self.wfile.write({"corrupt": CONTENT.upper(), "cut": CONTENT[:4]}.get(reply, CONTENT))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Answers each request with the next of its `replies`."""
    monkeypatch.delenv("QHEAD_DATA", raising=False)
    monkeypatch.setenv("QHEAD_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda _: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Replies) as server:
        address = f"http://127.0.0.1:{server.server_port}/rows.tsv"
        server.file = PinnedFile("toy/rows.tsv", address, sha256(CONTENT).hexdigest())
        server.finished = Event()
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.finished.set()
        server.shutdown()


def test_a_download_is_retried_then_served_from_the_cache(server):
    server.replies = ["corrupt", "cut", "whole", "unused"]
    assert fetch(server.file).read_bytes() == CONTENT
    assert fetch(server.file).read_bytes() == CONTENT
    assert server.replies == ["unused"]


@pytest.mark.parametrize(
    ("reply", "reason"), [("stalled", "timed out"), ("corrupt", "SHA256"), ("missing", "404")]
)
def test_a_failure_names_the_address_the_reason_and_the_place(
    server, tmp_path, monkeypatch, reply, reason
):
    if reply == "stalled":
        monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.1)
    server.replies = [reply] * 3
    with pytest.raises(QheadError, match=reason) as error:
        fetch(server.file)
    place = tmp_path / "corpora" / "toy" / "rows.tsv"
    assert server.file.address in str(error.value)
    assert str(place) in str(error.value)
    assert list(place.parent.iterdir()) == []

    place.write_bytes(CONTENT)
    assert fetch(server.file) == place


def test_a_folder_of_corpora_is_checked_and_never_topped_up(server, tmp_path, monkeypatch):
    server.replies = ["unused"]
    monkeypatch.setenv("QHEAD_DATA", str(tmp_path))
    with pytest.raises(QheadError, match="is missing"):
        fetch(server.file)
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/rows.tsv").write_bytes(b"other data")
    with pytest.raises(QheadError, match="SHA-256"):
        fetch(server.file)
    (tmp_path / "toy/rows.tsv").write_bytes(CONTENT)
    assert fetch(server.file) == tmp_path / "toy/rows.tsv"
    assert server.replies == ["unused"]
