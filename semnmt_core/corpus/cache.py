"""Content-addressed folders, built once and shared between trials and processes."""

import hashlib
import json
import mmap
import os
import shutil
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
from filelock import FileLock

# Part of every key: raise it when any stage would write something else for the same input.
CACHE_VERSION = 1

_mapped: weakref.WeakSet[mmap.mmap] = weakref.WeakSet()

Supplier = Callable[[str, str, Path], bool]
"""Given a stage's name and key, fills an empty folder with it from elsewhere, and says whether it could."""
_suppliers: list[Supplier] = []


def cache_root() -> Path:
    """`$SEMNMT_CACHE`, or `semnmt` in the user's cache folder."""
    if chosen := os.environ.get("SEMNMT_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "semnmt"


def key_of(*parts: object) -> str:
    """A digest of JSON-like values."""
    text = json.dumps([CACHE_VERSION, *parts], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def supply_stages(supplier: Supplier) -> None:
    """From now on, this process asks `supplier` for a missing stage before it builds it."""
    _suppliers[:] = [supplier]


def has_stage(name: str, key: str) -> bool:
    """Whether a stage can be had without building it."""

    def refuse(folder: Path) -> None:
        raise LookupError

    with suppress(LookupError):
        return (stage(name, key, refuse) if _suppliers else cache_root() / name / key).is_dir()
    return False


def stage(name: str, key: str, build: Callable[[Path], None]) -> Path:
    """The folder of stage `name` for `key`. If it is missing, `build` fills an empty folder that then becomes it."""
    folder = cache_root() / name / key
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                partial = folder.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                try:
                    if not any(supply(name, key, partial) for supply in _suppliers):
                        build(partial)
                    partial.rename(folder)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
                    release_memory()
    return folder


def write_table(path: Path, schema: pa.Schema, chunks: Iterable[pa.Table | pa.RecordBatch]) -> None:
    """Stream `chunks` into an uncompressed Arrow file."""
    with pa.OSFile(str(path), "wb") as sink, pa.ipc.new_file(sink, schema) as writer:
        for chunk in chunks:
            writer.write(chunk)


def read_table(path: Path) -> pa.Table:
    """Memory-map an Arrow file."""
    with path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    _mapped.add(mapped)
    return pa.ipc.open_file(pa.py_buffer(mapped)).read_all()


def release_memory() -> None:
    """After a pass over a whole corpus, let go of the pages that it touched. Tables stay valid."""
    for mapped in list(_mapped):
        mapped.madvise(mmap.MADV_DONTNEED)
    pa.default_memory_pool().release_unused()
