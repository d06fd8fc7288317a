"""Where workers leave checkpoints and hypotheses. A worker touches the sweep in no other way."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol

CHECKPOINTS = "checkpoints"
_CHECKPOINT = re.compile(rf"{CHECKPOINTS}/(?P<trial>\d+)-(?P<updates>\d+)")


class Store(Protocol):
    """Bytes by key, such as `trials/0007/dev.txt`. It is pickled and sent to workers. Failures are `OSError`."""

    def put(self, key: str, data: bytes) -> None:
        """Store all of `data` or none of it."""

    def adopt(self, key: str, path: Path) -> None:
        """Move a file into the store, without holding it in memory."""

    def get(self, key: str, start: int = 0, most: int | None = None) -> bytes:
        """At `most` so many bytes from `start` on. Raises `FileNotFoundError` if there is nothing under `key`."""

    def delete(self, key: str) -> None:
        """Does nothing if there is nothing under `key`."""

    def keys_under(self, prefix: str) -> list[str]:
        """The keys one level below `prefix`, with any remains of interrupted writes."""


@dataclass(frozen=True)
class FolderStore:
    """A folder on the machine that uses it."""

    root: Path

    def put(self, key: str, data: bytes) -> None:
        write_whole(self.root / key, data)

    def adopt(self, key: str, path: Path) -> None:
        with _replacing(self.root / key) as file, path.open("rb") as source:
            shutil.copyfileobj(source, file)
        path.unlink()

    def get(self, key: str, start: int = 0, most: int | None = None) -> bytes:
        with (self.root / key).open("rb") as file:
            file.seek(start)
            return file.read(most)

    def delete(self, key: str) -> None:
        (self.root / key).unlink(missing_ok=True)

    def keys_under(self, prefix: str) -> list[str]:
        return [f"{prefix}/{path.name}".lstrip("/") for path in (self.root / prefix).glob("*")]


@dataclass(frozen=True)
class SplitStore:
    """Everything goes to `storage`. All but the checkpoints go to the sweep's `folder` too, where reports read them."""

    storage: Store
    folder: Store

    def put(self, key: str, data: bytes) -> None:
        self.storage.put(key, data)
        if not key.startswith(CHECKPOINTS):
            self.folder.put(key, data)

    def adopt(self, key: str, path: Path) -> None:
        if not key.startswith(CHECKPOINTS):
            self.folder.put(key, path.read_bytes())
        self.storage.adopt(key, path)

    def get(self, key: str, start: int = 0, most: int | None = None) -> bytes:
        return self.storage.get(key, start, most)

    def delete(self, key: str) -> None:
        self.storage.delete(key)
        self.folder.delete(key)

    def keys_under(self, prefix: str) -> list[str]:
        return self.storage.keys_under(prefix)


def write_whole(path: Path, data: bytes) -> None:
    """Replace a file so that a crash leaves the old content or the new."""
    with _replacing(path) as file:
        file.write(data)


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def checkpoint_key(trial: int, updates: int) -> str:
    """A new key for each checkpoint, so that the one named in the ledger outlives the writing of the next."""
    return f"{CHECKPOINTS}/{trial:04}-{updates}"


def earlier_checkpoints(keys: Iterable[str], key: str) -> list[str]:
    """Those of `keys` that the trial of `key` wrote at fewer updates, the latest first."""
    own = _CHECKPOINT.fullmatch(key)
    assert own
    found = (_CHECKPOINT.fullmatch(other) for other in keys if other.startswith(f"{CHECKPOINTS}/{own['trial']}-"))
    by_updates = {int(match["updates"]): match.string for match in found if match}
    return [by_updates[updates] for updates in sorted(by_updates, reverse=True) if updates < int(own["updates"])]


def prune_checkpoints(store: Store, wanted: Iterable[str | None], trial: int | None = None) -> None:
    """Delete all checkpoints, or all of one `trial`, but those `wanted` and a spare for each: the one before it.

    The spare is what a trial goes on from if its latest is damaged. No worker may be writing what this covers.
    """
    keys = store.keys_under(CHECKPOINTS)
    if trial is not None:
        keys = [key for key in keys if key.partition("/")[2].lstrip(".").startswith(f"{trial:04}-")]
    kept = {each for key in wanted if key for each in (key, *earlier_checkpoints(keys, key)[:1])}
    for key in set(keys) - kept:
        store.delete(key)


def trial_prefix(trial: int) -> str:
    return f"trials/{trial:04}"


def encode_lines(lines: list[str]) -> bytes:
    return "".join(line.replace("\n", " ") + "\n" for line in lines).encode()
