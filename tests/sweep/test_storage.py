"""Storage in a folder, with the ledger and the recorder but without training."""

import shutil
from contextlib import closing, contextmanager

import pytest

from semnmt_core import InputError, SemnmtError
from sweeps.executor.recorder import Recorder
from sweeps.executor.worker import Scored, Validated
from sweeps.folder import SweepFolder
from sweeps.ledger import Ledger
from sweeps.results import Point
from sweeps.storage import claim, place
from sweeps.storage.archive import Archive, gather_checkpoints
from sweeps.store import checkpoint_key, trial_prefix
from tests.sweep.sweeping import TINY, spec_of


@pytest.fixture(autouse=True)
def quick_beats(monkeypatch):
    monkeypatch.setattr(claim, "SECONDS_BETWEEN_BEATS", 0.2)


class Driver:
    """The steps of a real one, around a worker that only pretends to train."""

    def __init__(self, spec, folder, ledger, archive):
        self.spec, self.ledger, self.archive = spec, ledger, archive
        ledger.note(id=ledger.facts.get("id", str(folder.path)), name=spec.options.name)
        gather_checkpoints(ledger, folder, archive)
        self.store = archive.guarded if archive else folder.store
        self.recorder = Recorder(spec, ledger, self.store)
        self.recorder.settle()

    def train(self, number, *updates, done=False):
        if number not in self.ledger.trials:
            self.ledger.add_trial("baseline", None, "search", {}, self.spec.example("baseline").flat())
        for each in updates:
            self.store.put(key := checkpoint_key(number, each), b"weights")
            point = Point(each, 1, 1.0, {"dev_loss_per_char": 1.0}, self.ledger.trials[number].started + id(self))
            self.recorder.record(number, Validated(point, key, 1))
        if done:
            self.store.put(f"{trial_prefix(number)}/dev.txt", b"xin chao\n")
            self.recorder.record(number, Scored(True, {"dev": {"bleu": 1.0}}, {}, 1.0))
        if self.archive:
            self.archive.sync()


@pytest.fixture
def drive(tmp_path):
    @contextmanager
    def drive(out, storage="storage", name="spec"):
        spec, folder = spec_of(tmp_path, TINY, f"name={name}"), SweepFolder(tmp_path / out)
        with folder.locked(), Archive(str(tmp_path / str(storage)), folder) as archive:
            if storage:
                archive.open(name)
            with closing(Ledger(folder.ledger)) as ledger:
                yield Driver(spec, folder, ledger, archive if storage else None)

    return drive


def work_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != claim.KEY}


def checkpoints(folder):
    return sorted(path.name for path in folder.glob("checkpoints/*"))


def test_a_new_folder_is_restored_and_a_stale_one_catches_up(tmp_path, drive):
    with drive("old") as driver:
        driver.train(1, 4, 8, 12, done=True)
        driver.train(2, 4)
    with drive("new") as driver:
        assert driver.archive.restored and driver.ledger.trials[2].updates == 4
        driver.train(2, 8, 12, done=True)
        driver.train(3, 4, 8)
    kept = checkpoints(tmp_path / "storage")
    with drive("old") as driver:
        assert driver.archive.restored and driver.ledger.trials[3].checkpoint == checkpoint_key(3, 8)
    assert checkpoints(tmp_path / "storage") == kept == ["0001-12", "0001-8", "0003-4", "0003-8"]
    assert (tmp_path / "old/trials/0002/dev.txt").read_text() == "xin chao\n"


@pytest.mark.parametrize("case", ["another name", "another folder's sweep", "both went on"])
def test_work_that_is_not_this_folders_is_refused_and_kept(tmp_path, drive, case):
    with drive("first") as driver:
        driver.train(1, 4)
    if case == "both went on":
        shutil.copytree(tmp_path / "first", tmp_path / "second")
    if case != "another name":
        with drive("second", storage=None) as driver:
            driver.train(1, 8)
    with drive("first") as driver:
        driver.train(2, 4)
    before = work_in(tmp_path / "storage") | work_in(tmp_path / "second")
    message = "each hold work" if case == "both went on" else "holds another sweep, spec"
    with pytest.raises(InputError, match=message), drive("second", name="other" if case == "another name" else "spec"):
        pass
    assert before.items() <= (work_in(tmp_path / "storage") | work_in(tmp_path / "second")).items()


def test_a_second_driver_is_refused_and_one_that_was_taken_for_dead_changes_nothing(tmp_path, drive, monkeypatch):
    with drive("first") as driver:
        driver.train(1, 4)
        with pytest.raises(InputError, match="in use by the sweep that is running in"), drive("second"):
            pass
    monkeypatch.setattr(claim.Claim, "_beat", lambda *_: None)
    with drive("first") as asleep, drive("second") as driver:
        driver.train(1, 8)
        with pytest.raises(SemnmtError, match="has taken over"):
            asleep.train(1, 12)
    with drive("third") as driver:
        assert driver.ledger.trials[1].updates == 8 and checkpoints(tmp_path / "storage") == ["0001-4", "0001-8"]


def test_storage_may_be_added_changed_and_removed(tmp_path, drive):
    with drive("out", storage=None) as driver:
        driver.train(1, 4, done=True)
        driver.train(2, 4)
    for storage in ("one", "two", None):
        with drive("out", storage) as driver:
            driver.train(2)
        assert checkpoints(tmp_path / (storage or "out")) == ["0001-4", "0002-4"]
        assert (tmp_path / (storage or "out") / "trials/0001/dev.txt").exists()
        assert bool(checkpoints(tmp_path / "out")) == (storage is None)


@pytest.mark.parametrize(
    ("storage", "message"),
    [("theirs", "holds other files"), ("out/inside", "should lie apart"), ("spec.yaml/below", "cannot be used")],
)
def test_a_place_that_will_not_do_is_refused(tmp_path, drive, storage, message):
    (tmp_path / "theirs/checkpoints").mkdir(parents=True)
    with pytest.raises(InputError, match=message), drive("out", storage):
        pass


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("s3://key:hush/hush+@bucket/a?endpoint_override=http://h:1", "s3://bucket/a?endpoint_override=http://h:1"),
        ("s3://bucket/a@b?region=r&session_token=hush-hush", "s3://bucket/a@b?region=r"),
        ("gs://anonymous@bucket/a?access_token=hush-hush", "gs://anonymous@bucket/a"),
    ],
)
def test_credentials_are_neither_saved_nor_shown(tmp_path, uri, shown):
    spec = spec_of(tmp_path, TINY, f"storage={uri}")
    assert spec.options.storage == uri and place.public(uri) == shown
    assert "hush" not in spec.as_yaml() + repr(spec.options) + place.scrubbed(f"at {place.for_pyarrow(uri)}", uri)


@pytest.mark.parametrize("uri", ["ftp://key:hush@host/a", "s3://key:hush@", "s3:/key:hush@a", "['s3://key:hush@a']"])
def test_a_bad_uri_is_not_repeated(tmp_path, uri):
    with pytest.raises(InputError, match="should be a folder, s3://") as refusal:
        spec_of(tmp_path, TINY, f"storage={uri}")
    assert "hush" not in str(refusal.value)
