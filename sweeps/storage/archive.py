"""Keeps a copy of the ledger in storage, beside the checkpoints that it names, and restores a folder from it."""

import gzip
import sqlite3
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from semnmt_core import InputError
from sweeps.folder import SweepFolder
from sweeps.ledger import Ledger
from sweeps.storage import claim
from sweeps.storage.bucket import open_store
from sweeps.storage.place import is_bucket, public
from sweeps.store import CHECKPOINTS, SplitStore, Store, trial_prefix

_LEDGER = "ledger.db.gz"
_PLAN = ("spec.yaml", "splits.json")


class Archive(ExitStack):
    """Use it while holding the folder's lock: `open` before the ledger is opened, and then `sync` after changes."""

    def __init__(self, place: str, folder: SweepFolder) -> None:
        super().__init__()
        self.shown, self.restored = public(place), False
        self._place, self._folder = place, folder
        self._storage = open_store(place)
        self._sent: int | None = None
        self.store = SplitStore(self._storage, folder.store)
        """For workers."""
        self.guarded = _Guarded(self._storage, folder.store, self)
        """For the driver."""

    def open(self, name: str) -> None:
        """Claim the storage, and bring the folder up to date with it. Raises `InputError` rather than lose work."""
        if not is_bucket(self._place) and _nested(Path(self._place).resolve(), self._folder.path):
            raise InputError(f"storage: {self.shown} and the sweep folder should lie apart")
        hasty = open_store(self._place, patient=False)
        self._claim = claim.Claim(hasty, self.shown, self._folder.path)
        try:
            found = [key for key in hasty.keys_under("") if not key.startswith(".")]
            if found and not {claim.KEY, _LEDGER} & set(found):
                raise InputError(f"storage: {self.shown} holds other files, such as {found[0]}; name an empty place")
            self.enter_context(self._claim.held())
        except OSError as error:
            raise InputError(f"storage: cannot be used: {error}") from None
        with self._stored() as stored, closing(Ledger(self._folder.ledger)) as local:
            if self._is_behind(local, stored, name):
                self._restore(stored)
            else:
                _copy(_translations(local, stored), self._folder.store, self._storage)
        self._database = self.enter_context(closing(sqlite3.connect(self._folder.ledger, timeout=60)))

    def keep_plan(self) -> None:
        _copy(list(_PLAN), self._folder.store, self._storage)

    def sync(self) -> None:
        """Send the ledger, if it has changed."""
        version = self._database.execute("PRAGMA data_version").fetchone()[0]
        if version != self._sent and self._has_trials():
            self.check()
            self._storage.put(_LEDGER, gzip.compress(self._database.serialize(), 1))
        self._sent = version

    def check(self) -> None:
        """Raises `SemnmtError` if another driver has taken over."""
        self._claim.check(self._storage)

    def _has_trials(self) -> bool:
        begun = self._database.execute("PRAGMA user_version").fetchone()[0]
        return bool(begun and self._database.execute("SELECT count(*) FROM trials").fetchone()[0])

    @contextmanager
    def _stored(self) -> Iterator[Ledger]:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / "ledger.db"
            try:
                with suppress(FileNotFoundError):
                    path.write_bytes(gzip.decompress(self._storage.get(_LEDGER)))
            except (gzip.BadGzipFile, EOFError, zlib.error):
                problem = "If the sweep folder is up to date, delete that file and run again"
                raise InputError(f"storage: {_LEDGER} in {self.shown} is damaged. {problem}") from None
            with closing(Ledger(path)) as ledger:
                yield ledger

    def _is_behind(self, local: Ledger, stored: Ledger, name: str) -> bool:
        if not stored.trials:
            return False
        if stored.facts["id"] != local.facts["id"] if local.trials else stored.facts["name"] != name:
            problem = f"{self.shown} holds another sweep, {stored.facts['name']}"
            raise InputError(f"storage: {problem}; give each sweep a place of its own")
        ours, theirs = _history(local), _history(stored)
        if ours - theirs and theirs - ours:
            raise InputError(
                f"storage: this folder and {self.shown} each hold work that the other lacks. To go on from the "
                "storage, choose a new --out; to go on from the folder, choose a new storage"
            )
        return bool(theirs - ours)

    def _restore(self, stored: Ledger) -> None:
        """The ledger comes last, so that an interrupted restore is done again."""
        _copy([*_PLAN, *_translations(stored, Ledger())], self._storage, self._folder.store)
        # Any model in this folder is an earlier best.
        stored.note(best=None)
        with closing(sqlite3.connect(str(stored.path))) as source, closing(sqlite3.connect(self._folder.ledger)) as to:
            source.backup(to)
        self.restored = True


@dataclass(frozen=True)
class _Guarded(SplitStore):
    archive: Archive

    def delete(self, key: str) -> None:
        """The stored ledger must never name a checkpoint that is gone."""
        self.archive.sync()
        self.archive.check()
        super().delete(key)


def gather_checkpoints(ledger: Ledger, folder: SweepFolder, archive: Archive | None) -> None:
    """If `storage` was added, changed or removed, copy the checkpoints that matter to where they now belong."""
    now, earlier = archive.shown if archive else None, ledger.facts.get("storage")
    target: Store = archive.store if archive else folder.store
    moved = earlier is not None and earlier != now
    wanted = {trial.checkpoint for trial in ledger.trials.values() if trial.checkpoint}
    try:
        for source in [folder.store, *([open_store(str(earlier), patient=False)] if moved else [])]:
            _copy(sorted(wanted - set(target.keys_under(CHECKPOINTS))), source, target)
    except (OSError, InputError) as error:
        # A sweep with no trial under way can do without them, and its bucket may be gone for good.
        if not moved or any(trial.open and trial.checkpoint for trial in ledger.trials.values()):
            raise InputError(f"storage: has changed, and the checkpoints cannot be moved: {error}") from None
    if moved and (lost := wanted - set(target.keys_under(CHECKPOINTS))):
        print(f"semnmt: {earlier} lacks {len(lost)} checkpoints; a trial that needs one starts again", file=sys.stderr)
    if now != earlier:
        ledger.note(storage=now)
    if archive and (left := folder.store.keys_under(CHECKPOINTS)):
        archive.sync()
        for key in left:
            folder.store.delete(key)


def _copy(keys: list[str], source: Store, target: Store) -> None:
    for key in keys:
        with suppress(FileNotFoundError):
            target.put(key, source.get(key))


def _history(ledger: Ledger) -> set[tuple[float, ...]]:
    """What has happened in a sweep. It only grows, so the earlier of two copies has a subset."""
    events: set[tuple[float, ...]] = set()
    for number, trial in ledger.trials.items():
        events |= {(number, trial.started), *((number, point.updates, point.time) for point in trial.evaluations)}
        if trial.state in ("complete", "failed"):
            events.add((number,))
    return events


def _translations(ledger: Ledger, other: Ledger) -> list[str]:
    """The keys of the translations that `ledger` has scored and `other` has not."""
    new = [
        t for t in ledger.trials.values() if t.number not in other.trials or t.scores != other.trials[t.number].scores
    ]
    return [f"{trial_prefix(trial.number)}/{split}.txt" for trial in new for split in trial.scores]


def _nested(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)
