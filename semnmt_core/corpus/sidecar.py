"""Annotation files: one record for each row of the text beside them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semnmt_core.corpus.chunks import CHUNK_ROWS, values
from semnmt_core.corpus.sentences import same_wording
from semnmt_core.errors import InputError

Side = Literal["source", "target"]


class Record(NamedTuple):
    """One annotation: where it starts, the sentence that it says it annotates, and its values by column name."""

    line: int
    sentence: str | None
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Reader:
    """A format of annotation file. `name` is part of cache keys, so it must change when the output does."""

    name: str
    schema: pa.Schema
    side: Side
    read: Callable[[Path, str], Iterable[tuple[int, str | None, Mapping[str, Any]]]]
    """From a path and an encoding to the file's `Record`s."""
    blank: Mapping[str, Any] | None = None
    """The values for a blank sentence that has no record. By default, empty lists and strings."""


@dataclass(frozen=True)
class Sidecar:
    """A split's annotations: row i of `table` belongs to row i of the split."""

    table: pa.Table
    key: str


def record_schema(reader: Reader) -> pa.Schema:
    """The reader's columns, after each record's line and sentence."""
    return pa.schema([("_line", pa.int64()), ("_sentence", pa.string()), *reader.schema])


def read_records(reader: Reader, path: Path, encoding: str) -> Iterator[pa.RecordBatch]:
    """A file's records, in chunks of `record_schema`."""
    records = iter(reader.read(path, encoding))
    while chunk := list(islice(records, CHUNK_ROWS)):
        lines, sentences, rows = zip(*chunk, strict=True)
        columns = [[row[name] for row in rows] for name in reader.schema.names]
        yield pa.record_batch([lines, sentences, *columns], schema=record_schema(reader))


def match_records(records: pa.Table, sentences: pa.ChunkedArray, path: Path, text: str) -> np.ndarray:
    """For each of the `sentences` of the file named `text`, the index of its record, or -1 if blank and without one.

    Most formats cannot annotate a blank sentence, so a file may skip all of them, or those at the end.
    """
    filled = pc.not_equal(sentences, "").to_numpy()
    count, rows = len(records), np.arange(len(sentences))
    complete = count <= len(rows) and not filled[count:].any()
    if not complete and count == filled.sum():
        picks, complete = np.where(filled, filled.cumsum() - 1, -1), True
    else:
        picks = np.where(rows < count, rows, -1)
    counts = "" if complete else f"has {count:,} records, but {text} has {len(rows):,} rows"
    carried = values(records["_sentence"])
    for row, (pick, sentence) in enumerate(zip(picks, values(sentences), strict=True), 1):
        if pick >= 0 and (own := next(carried)) is not None and not same_wording(own, sentence):
            problem = f"row {row} of {text} is {sentence[:200]!r}, but its annotation here is of {own[:200]!r}"
            raise InputError(f"{counts}; {problem}" if counts else problem, path, records["_line"][pick].as_py())
    if counts:
        raise InputError(counts, path)
    return picks


def pick_records(reader: Reader, chunks: Iterable[pa.RecordBatch], picks: np.ndarray) -> Iterator[pa.RecordBatch]:
    """The records at the ascending indices `picks`, with the reader's blank values where an index is -1."""
    empty = {field.name: "" if field.type == pa.string() else [] for field in reader.schema if _sized(field.type)}
    blank = pa.RecordBatch.from_pylist([dict(reader.blank or empty)], reader.schema)
    reached = np.maximum.accumulate(picks)
    start = done = 0
    # The last, empty chunk serves a file with no records at all.
    for chunk in chain(chunks, [blank.slice(0, 0)]):
        end = int(np.searchsorted(reached, start + len(chunk)))
        if end > done:
            wanted = picks[done:end]
            source = pa.concat_batches([chunk.select(reader.schema.names), blank])
            yield source.take(np.where(wanted < 0, len(chunk), wanted - start))
        start, done = start + len(chunk), end


def _sized(kind: pa.DataType) -> bool:
    return bool(kind == pa.string() or pa.types.is_list(kind))
