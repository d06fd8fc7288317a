"""Where workers leave checkpoints and hypotheses. A worker touches the sweep in no other way."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

CHECKPOINTS = "checkpoints"


class Store(Protocol):
    """Bytes by key, such as `trials/0007/dev.txt`. It is pickled and sent to workers. Failures are `OSError`."""

    def put(self, key: str, data: bytes) -> None:
        """Store all of `data` or none of it."""

    def get(self, key: str) -> bytes:
        """Raises `FileNotFoundError` if there is nothing under `key`."""

    def delete(self, key: str) -> None:
        """Does nothing if there is nothing under `key`."""

    def keys_under(self, prefix: str) -> list[str]:
        """The keys one level below `prefix`, with any remains of interrupted writes."""


@dataclass(frozen=True)
class FolderStore:
    """A folder that has the same path on every node."""

    root: Path

    def put(self, key: str, data: bytes) -> None:
        write_whole(self.root / key, data)

    def get(self, key: str) -> bytes:
        return (self.root / key).read_bytes()

    def delete(self, key: str) -> None:
        (self.root / key).unlink(missing_ok=True)

    def keys_under(self, prefix: str) -> list[str]:
        return [f"{prefix}/{path.name}" for path in (self.root / prefix).glob("*")]


def write_whole(path: Path, data: bytes) -> None:
    """Replace a file so that a crash leaves the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def checkpoint_key(trial: int, updates: int) -> str:
    """A new key for each checkpoint, so that the one named in the ledger outlives the writing of the next."""
    return f"{CHECKPOINTS}/{trial:04}-{updates}"


def trial_prefix(trial: int) -> str:
    return f"trials/{trial:04}"


def encode_lines(lines: list[str]) -> bytes:
    return "".join(line.replace("\n", " ") + "\n" for line in lines).encode()
