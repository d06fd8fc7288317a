"""Passes over Arrow data that hold one chunk at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

CHUNK_ROWS = 4096


def read_chunks(path: Path) -> Iterator[pa.RecordBatch]:
    """The chunks of an Arrow file. They are read and not mapped, since mapped pages stay resident after the pass."""
    with pa.OSFile(str(path)) as file:
        reader = pa.ipc.open_file(file)
        for index in range(reader.num_record_batches):
            yield reader.get_batch(index)


def values(column: pa.ChunkedArray) -> Iterator[Any]:
    """A column's values as Python objects."""
    for chunk in column.chunks:
        yield from chunk.to_pylist()
