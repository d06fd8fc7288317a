"""`semnmt cluster`, with a folder for its head node. tests/acceptance/test_cloud.py trains on one."""

import shutil
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from semnmt_core import prepare
from sweeps import package
from sweeps.cli import main
from sweeps.cloud.submission import Submission
from sweeps.ledger import Ledger
from sweeps.results import read_results
from sweeps.spec import read_spec
from tests.core.toys import write_graph_task
from tests.sweep.cloud import standin
from tests.sweep.sweeping import TINY, write_spec

AWKWARD = "it's $(touch hacked) `touch hacked`; *"
STORED = Path(__file__).parents[2] / "stored/sweep-1.zip"


@pytest.fixture
def head(tmp_path, monkeypatch):
    if not (shutil.which("rsync") and shutil.which("ssh")):
        pytest.skip("needs rsync and ssh")
    monkeypatch.chdir(tmp_path)
    home = standin.install(tmp_path, monkeypatch)
    (home / "semnmt/venv").symlink_to(sys.prefix)
    return home


@pytest.mark.parametrize("cloud", ["aws", "gcp"])
def test_a_dry_run_calls_nothing_and_shows_no_password(head, cloud, capsys):
    submit = ["submit", cloud, "amr", "--set=tracking.uri=https://me:s3cret@host", "--set=storage=s3://bucket/amr"]
    for words in (["up", cloud], submit, ["pull", cloud], ["down", cloud]):
        assert main(["cluster", *words, "--dry-run"]) == 0
    output = capsys.readouterr().out
    called = [line.split()[1] for line in output.splitlines() if not line.startswith("#")]
    pull = ["exec", "rsync-down", "rsync-down"]
    assert called == ["up", "rsync-up", "exec", *pull, "exec", *pull, "down"]
    assert "s3cret" not in output and ("the bucket bucket" in output) == (cloud == "aws")
    assert standin.calls(head) == [] and not Path("runs").exists()


@pytest.mark.parametrize(
    "data", ["dir: corpus", "train: corpus/train, dev: {source: corpus/dev.en, target: corpus/dev.vi}"]
)
def test_a_submission_gives_the_same_corpus_with_no_other_file(tmp_path, data):
    (laptop := tmp_path / AWKWARD).mkdir()
    write_graph_task(laptop / "corpus")
    write_spec(laptop, TINY.replace("dir: corpus", data) + "graph: {source: amr}", "base.yaml")
    (laptop / "corpus/.env").write_text("private")
    (laptop / "notes.txt").write_text("private")
    spec = read_spec(write_spec(laptop / "corpus", "extends: ../base.yaml\ntracking: {uri: 'http://a:private@b'}"))
    expected = prepare(spec.example("baseline")).fingerprint()
    Submission(spec).write(archive := tmp_path / "sent.tar")
    assert archive.stat().st_mode & 0o077 == 0
    shutil.rmtree(laptop)
    with tarfile.open(archive) as tar:
        tar.extractall(tmp_path / "head", filter="data")
    assert prepare(read_spec(tmp_path / "head/spec.yaml").example("baseline")).fingerprint() == expected
    telling = [
        path.name for path in (tmp_path / "head").rglob("*") if path.is_file() and b"private" in path.read_bytes()
    ]
    assert telling == ["request.json"]


def test_an_earlier_sweep_to_start_from_is_sent(tmp_path):
    shutil.unpack_archive(STORED, tmp_path / "pilot")
    spec = read_spec(write_spec(tmp_path, "extends: amr\nsearch: {start_from: pilot}"))
    Submission(spec).write(tmp_path / "sent.tar")
    shutil.rmtree(tmp_path / "pilot")
    with tarfile.open(tmp_path / "sent.tar") as tar:
        tar.extractall(tmp_path / "head", filter="data")
    (folder,) = read_spec(tmp_path / "head/spec.yaml").options.search.start_from
    assert len(read_results(Path(folder)).trials) == 6


def test_a_missing_corpus_or_other_code_is_refused(head, capfd):
    assert main(["cluster", "submit", "aws", "amr", "--data", "nowhere"]) == 2
    assert "data.dir names this" in capfd.readouterr().err and standin.calls(head) == []
    (head / "semnmt/code-digest").write_text("earlier")
    assert main(["cluster", "submit", "aws", "amr"]) == 1
    assert "run `semnmt cluster up` again" in capfd.readouterr().err
    assert not list(head.rglob("*.tar"))


def test_pulling_overwrites_only_an_earlier_copy(head):
    def pull():
        assert main(["cluster", "pull", "aws", AWKWARD]) == 0
        return sorted(path.name.removeprefix(AWKWARD) for path in Path("runs").iterdir())

    def add_trial(folder):
        with closing(Ledger(folder / "ledger.db")) as ledger:
            ledger.add_trial("baseline", None, "search", {}, dict(ledger.trials[1].settings))

    remote, local = head / "semnmt/runs" / AWKWARD, Path("runs", AWKWARD)
    shutil.unpack_archive(STORED, remote)
    assert pull() == [""]
    add_trial(remote)
    (remote / "checkpoints/0002-60").rename(remote / "checkpoints/0007-10")
    (local / "notes.txt").write_text("mine")
    assert pull() == [""] and len(read_results(local).trials) == 7 and (local / "notes.txt").exists()
    assert [path.name for path in (local / "checkpoints").iterdir()] == ["0007-10"]
    add_trial(local)
    assert pull() == ["", "-2"] and len(read_results(local).trials) == 8
    assert not list(Path().rglob("hacked"))


def test_down_terminates_nothing_that_it_could_not_pull(head, capfd):
    (head / "semnmt/venv").unlink()
    assert main(["cluster", "down", "aws"]) == 1
    assert "NO MACHINE WAS TERMINATED" in capfd.readouterr().err
    assert main(["cluster", "down", "aws", "--discard"]) == 0
    assert [call[0] for call in standin.calls(head)] == ["exec", "down"]


def test_files_are_written_with_a_pinned_package_and_edits_are_kept(tmp_path):
    (tmp_path / "aws.yaml").write_text("edited")
    assert main(["cluster", "files", str(tmp_path)]) == 0
    assert (tmp_path / "aws.yaml").read_text() == "edited" and (tmp_path / "tracking/compose.yaml").exists()
    wheel, *others = (tmp_path / "package/requirements.txt").read_text().splitlines()
    assert (tmp_path / "package" / wheel).read_bytes() == package.wheel()
    assert all("==" in line and "+" not in line and "semnmt" not in line for line in others)
    assert {"ray[tune]", "torch", "mlflow"} <= {line.partition("==")[0] for line in others}
