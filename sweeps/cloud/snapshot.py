"""A copy of a sweep folder that is whole although the sweep is running, and where such a copy may be put."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from semnmt_core import InputError
from sweeps.folder import SweepFolder
from sweeps.ledger import Ledger
from sweeps.store import CHECKPOINTS

_ARRIVING = ".arriving"
"""Marks a folder that an interrupted pull has left without its ledger."""
_DATABASES = ("mlflow.db", "ledger.db")


@dataclass(frozen=True)
class Snapshot:
    name: str
    id: str
    moments: list[float]
    """When each trial and evaluation in its ledger was recorded."""
    checkpoints: list[str]

    @contextmanager
    def arriving(self, parent: Path) -> Iterator[Path]:
        """Where to put the copy: `parent/NAME`, or else the first of `NAME-2` and so on that holds no other work."""
        name = Path(self.name).name
        places = (parent / (name if number == 1 else f"{name}-{number}") for number in count(1))
        place = next(place for place in places if not place.exists() or self._continues(place))
        place.mkdir(parents=True, exist_ok=True)
        (place / _ARRIVING).touch()
        yield place
        for path in (place / CHECKPOINTS).glob("*"):
            if path.name not in self.checkpoints:
                path.unlink()
        (place / _ARRIVING).unlink()

    def _continues(self, place: Path) -> bool:
        if not (place / "ledger.db").exists():
            return (place / _ARRIVING).exists() or (place.is_dir() and not any(place.iterdir()))
        with suppress(InputError):
            identity, moments = _history(place)
            return identity == self.id and set(moments) <= set(self.moments) and not SweepFolder(place).driven()
        return False


def take(folder: Path, copy: Path) -> Snapshot:
    """Files are linked, since a sweep replaces them whole. Databases change in place, so SQLite copies them."""
    copy.mkdir(parents=True)
    # Before and after: the ledger may name a file that is about to be deleted, or one that was just written.
    _link(folder, copy)
    for name in _DATABASES:
        if (folder / name).exists():
            with (
                closing(sqlite3.connect(folder / name, timeout=60)) as old,
                closing(sqlite3.connect(copy / name)) as new,
            ):
                old.backup(new)
    _link(folder, copy)
    return Snapshot(folder.name, *_history(copy), [path.name for path in (copy / CHECKPOINTS).glob("*")])


def _link(folder: Path, copy: Path) -> None:
    for parent, inner, names in os.walk(folder):
        inner[:] = [name for name in inner if name[0] != "."]
        target = copy / Path(parent).relative_to(folder)
        target.mkdir(exist_ok=True)
        for name in names:
            if not name.startswith((".", *_DATABASES)):
                with suppress(FileExistsError, FileNotFoundError):
                    os.link(Path(parent, name), target / name)


def _history(folder: Path) -> tuple[str, list[float]]:
    with closing(Ledger(folder / "ledger.db")) as ledger:
        trials = ledger.trials.values()
        points = [point.time for trial in trials for point in trial.evaluations]
        return ledger.facts.get("id", ""), [*(trial.started for trial in trials), *points]
