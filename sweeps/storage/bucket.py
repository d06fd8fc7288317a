"""A store in S3 or Google Cloud Storage, through pyarrow."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from sweeps.storage.place import for_pyarrow, is_bucket, public, scrubbed
from sweeps.store import FolderStore, Store

Answer = TypeVar("Answer")
_PAUSES = (2, 8, 30)
"""The seconds between attempts, so that a short outage does not end a sweep."""
_PART_BYTES = 32 << 20


def open_store(place: str, patient: bool = True) -> Store:
    """The store at a checked `storage`. One that is not `patient` reports its first failure."""
    return BucketStore(place, _PAUSES if patient else ()) if is_bucket(place) else FolderStore(Path(place))


@dataclass(frozen=True)
class BucketStore:
    uri: str = field(repr=False)
    pauses: tuple[float, ...]

    def put(self, key: str, data: bytes) -> None:
        view = memoryview(data)
        self._write(key, lambda: (view[at : at + _PART_BYTES] for at in range(0, len(view), _PART_BYTES)))

    def adopt(self, key: str, path: Path) -> None:
        def parts() -> Iterable[bytes]:
            with path.open("rb") as file:
                yield from iter(partial(file.read, _PART_BYTES), b"")

        self._write(key, parts)
        path.unlink()

    def get(self, key: str, start: int = 0, most: int | None = None) -> bytes:
        def read(system: Any, path: str) -> bytes:
            with system.open_input_file(path) as file:
                left = file.size() - start
                return file.read_at(left if most is None else min(most, left), start) if left > 0 else b""

        return self._call(read, key)

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError):
            self._call(lambda system, path: system.delete_file(path), key)

    def keys_under(self, prefix: str) -> list[str]:
        from pyarrow.fs import FileSelector

        found = self._call(lambda system, path: system.get_file_info(FileSelector(path, allow_not_found=True)), prefix)
        return [f"{prefix}/{info.base_name}".lstrip("/") for info in found]

    def _write(self, key: str, parts: Callable[[], Iterable[bytes | memoryview]]) -> None:
        def write(system: Any, path: str) -> None:
            # An object appears only when its stream closes. Each flush waits, so that parts do not pile up in memory.
            with system.open_output_stream(path, compression=None) as stream:
                for part in parts():
                    stream.write(part)
                    if len(part) == _PART_BYTES:
                        stream.flush()

        self._call(write, key)

    def _call(self, action: Callable[[Any, str], Answer], key: str) -> Answer:
        pauses = list(self.pauses)
        while True:
            try:
                system, root = _connect(self.uri)
                return action(system, f"{root}/{key}".rstrip("/"))
            except (OSError, ValueError, NotImplementedError) as error:
                missing = isinstance(error, FileNotFoundError)
                if missing or not pauses:
                    problem = f"{public(self.uri)}: {scrubbed(str(error), self.uri)}"
                    raise (FileNotFoundError if missing else OSError)(problem) from None
            time.sleep(pauses.pop(0))


@cache
def _connect(uri: str) -> tuple[Any, str]:
    from pyarrow.fs import FileSystem

    system, root = FileSystem.from_uri(for_pyarrow(uri))
    return system, root.rstrip("/")
