import gzip
import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import get_args

import pytest

from semnmt_core import InputError, SemnmtError
from semnmt_core.corpus.catalogue import CATALOGUE, Download, Resource
from semnmt_core.corpus.fetch import fetch
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.corpus.text import load_text
from sweeps.cli import main
from tests.core.corpus.files import DEV, load, numbered


def archive(members):
    """Members are bytes, or text for the target of a link."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for name, body in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(body, str):
                member.type, member.linkname, body = tarfile.SYMTYPE, body, b""
            member.size = len(body)
            tar.addfile(member, io.BytesIO(body))
    return content.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if (body := self.server.files.get(self.path[1:])) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", len(body) + self.path.startswith("/cut"))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A server on loopback, with every real address taken out of the catalogue."""
    monkeypatch.setenv("SEMNMT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in list(CATALOGUE):
        monkeypatch.delitem(CATALOGUE, name)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = {}, []

        def download(name, body, *arguments, **digests):
            server.files[name] = body
            return Download(f"http://127.0.0.1:{server.server_port}/{name}", *arguments, **digests)

        def offer(*downloads, languages=()):
            monkeypatch.setitem(CATALOGUE, "multi30k", Resource("Its makers", "Its terms", downloads, languages))

        server.download, server.offer = download, offer
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_spec_can_name_every_corpus():
    corpora = {name for name, resource in CATALOGUE.items() if resource.languages}
    assert set(get_args(DataSettings.model_fields["fetch"].annotation)) == {"none", *corpora}


def test_a_corpus_is_fetched_on_first_use_and_once(server, tmp_path, capsys):
    train = archive({"x/talks.en": b"one\n", "x/._talks.en": b"\0", "x/talks.de": b"eins\n"})
    en, de = gzip.compress(b"two\n"), gzip.compress(b"zwei\n")
    server.offer(
        server.download(
            "a.tgz", train, "train", git_blob=hashlib.sha1(b"blob %d\0%b" % (len(train), train)).hexdigest()
        ),
        server.download("val.en.gz", en, "dev.en", hashlib.sha256(en).hexdigest()),
        server.download("val.de.gz", de, "dev.de"),
        languages=("en", "de"),
    )
    assert load(tmp_path / "own", numbered("train", [1]) | DEV, fetch="multi30k").splits["train"].targets() != ["eins"]
    assert not server.requests
    for _ in range(2):
        text = load_text(DataSettings(fetch="multi30k", source="en", target="de"))
        assert [split.targets() for split in text.splits.values()] == [["eins"], ["zwei"]]
    assert (len(server.requests), text.synthetic) == (3, False)
    assert "Licence: Its terms" in capsys.readouterr().err


def test_the_command_unpacks_a_model_and_replaces_nothing(server, tmp_path, capsys):
    server.offer(server.download("m.tar.gz", archive({"model/config.json": b"{}", "model/sub/weights": b"1"})))
    out = tmp_path / "out"
    assert main(["fetch", "multi30k", "--out", str(out)]) == 0
    assert (capsys.readouterr().out, (out / "sub" / "weights").read_text()) == (f"{out}\n", "1")
    (out / "config.json").write_text("mine")
    assert main(["fetch", "multi30k", "--out", str(out)]) == 2
    assert (out / "config.json").read_text() == "mine"
    with pytest.raises(InputError, match="did you mean multi30k"):
        fetch("multi3k")


@pytest.mark.parametrize(
    ("name", "body", "digests", "message"),
    [
        ("a.tgz", None, {}, "404"),
        ("cut.tgz", archive({"a": b"1"}), {}, "connection closed"),
        ("a.tgz", b"<!DOCTYPE html>", {}, "HTML page"),
        ("a.tgz", b"junk", {}, "cannot unpack"),
        ("a.tgz", archive({"a": b"1"}), {"sha256": "0" * 64}, "not the published file"),
        ("a.tgz", archive({"a": b"1"}), {"git_blob": "0" * 40}, "not the published file"),
        ("a.tgz", archive({"../outside": b"1"}), {}, "outside"),
        ("a.tgz", archive({"link": "..", "link/outside": b"1"}), {}, "is a link"),
    ],
    ids=range(8),
)
def test_a_bad_download_leaves_nothing(server, tmp_path, name, body, digests, message):
    server.offer(server.download(name, body, **digests))
    with pytest.raises(SemnmtError, match=message):
        fetch("multi30k")
    assert {path.name for path in (tmp_path / "cache" / "downloads").iterdir()} <= {"multi30k.lock"}
