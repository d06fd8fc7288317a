"""An actor on the driver's machine, through which workers elsewhere read and write its files.

Files travel one piece at a time, so a checkpoint of any size costs the object store and the head a few megabytes.
"""

import io
import os
import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from sweeps.store import FolderStore, Store

PIECE_BYTES = 8 << 20
_AT_ONCE = 4
_CREDENTIALS = ("AWS_", "GOOGLE_")
_SECONDS_UNTIL_ABANDONED = 600
_ROOT = FolderStore(Path("/"))


@dataclass(frozen=True)
class Depot:
    actor: Any
    spool: Path
    """Where files lie on the driver's machine until their last piece has come."""

    @classmethod
    def start(cls, spool: Path) -> Self:
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        options = {"num_cpus": 0, "max_concurrency": _AT_ONCE, "max_restarts": -1, "max_task_retries": 3}
        # So that it can write to storage for workers that have no right to. These never leave the machine.
        credentials = {name: value for name, value in os.environ.items() if name.startswith(_CREDENTIALS)}
        return cls(ray.remote(scheduling_strategy=here, **options)(_Actor).remote(credentials), spool)

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call `function` on the driver's machine. It must be safe to repeat. Failures are `OSError`."""
        import ray

        try:
            answer = ray.get(self.actor.run.remote(function, *arguments))
        except ray.exceptions.RayError as error:
            raise OSError(f"the driver's machine does not answer: {error}") from None
        if isinstance(answer, OSError):
            raise answer
        return answer

    def pieces(self, store: Store, key: str) -> Iterator[bytes]:
        start = 0
        while len(piece := self.run(store.get, key, start, PIECE_BYTES)) == PIECE_BYTES:
            yield piece
            start += PIECE_BYTES
        yield piece

    def download(self, theirs: str, ours: Path) -> None:
        ours.parent.mkdir(parents=True, exist_ok=True)
        with ours.open("wb") as file:
            file.writelines(self.pieces(_ROOT, theirs))


@dataclass(frozen=True)
class RelayedStore:
    """A store that only the driver's machine can reach."""

    depot: Depot
    store: Store

    def put(self, key: str, data: bytes) -> None:
        path = self.depot.spool / secrets.token_hex(8)
        for start in range(0, max(len(data), 1), PIECE_BYTES):
            self.depot.run(_write_piece, path, start, data[start : start + PIECE_BYTES])
        self.depot.run(self.store.adopt, key, path)

    def adopt(self, key: str, path: Path) -> None:
        self.put(key, path.read_bytes())
        path.unlink()

    def get(self, key: str, start: int = 0, most: int | None = None) -> bytes:
        if start or most is not None:
            return self.depot.run(self.store.get, key, start, most)
        whole = io.BytesIO()
        whole.writelines(self.depot.pieces(self.store, key))
        return whole.getvalue()

    def delete(self, key: str) -> None:
        self.depot.run(self.store.delete, key)

    def keys_under(self, prefix: str) -> list[str]:
        return self.depot.run(self.store.keys_under, prefix)


class _Actor:
    def __init__(self, environment: dict[str, str]) -> None:
        os.environ.update(environment)

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except OSError as error:
            # Raised, it would arrive wrapped in a traceback.
            return error


def _write_piece(path: Path, start: int, piece: bytes) -> None:
    if not start:
        path.parent.mkdir(exist_ok=True)
        _clear_abandoned(path.parent)
    with path.open("r+b" if start else "wb") as file:
        file.seek(start)
        file.write(piece)


def _clear_abandoned(spool: Path) -> None:
    """A worker that is lost in the middle of a file leaves its first pieces."""
    for path in spool.iterdir():
        try:
            if time.time() - path.stat().st_mtime > _SECONDS_UNTIL_ABANDONED:
                path.unlink()
        except FileNotFoundError:
            continue
