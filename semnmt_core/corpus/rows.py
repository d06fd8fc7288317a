"""The first stage: every row of one corpus, cleaned and measured."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from semnmt_core.corpus.cache import file_digest, key_of, stage, write_table
from semnmt_core.corpus.chunks import CHUNK_ROWS
from semnmt_core.corpus.files import CorpusFiles
from semnmt_core.corpus.formats import read_rows
from semnmt_core.corpus.languages import check_direction
from semnmt_core.corpus.sentences import MAX_SENTENCE_WORDS, clean, count_words, fingerprint
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.errors import InputError

# `alternatives` are the references after the first.
SENTENCES = pa.schema([("source", pa.string()), ("target", pa.string()), ("alternatives", pa.list_(pa.string()))])
MEASURES = pa.schema([("source_words", pa.int32()), ("target_words", pa.int32()), ("fingerprint", pa.uint64())])

_READING_SETTINGS = {"source", "target", "encoding", "columns", "header", "delimiter", "quoted"}


@dataclass(frozen=True)
class Part:
    """One corpus of a split. `path` is its Arrow file, with the columns of `SENTENCES` and `MEASURES`."""

    files: CorpusFiles
    digests: tuple[str, ...]
    encoding: str
    key: str
    path: Path

    @classmethod
    def read(cls, files: CorpusFiles, data: DataSettings) -> "Part":
        digests = tuple(map(cls.digest, files.paths))
        key = key_of(digests, files.formats, files.tagged, data.model_dump(include=_READING_SETTINGS))
        schema = pa.schema([*SENTENCES, *MEASURES])
        folder = stage("rows", key, lambda new: write_table(new / "table.arrow", schema, _chunks(files, data, schema)))
        return cls(files, digests, data.encoding, key, folder / "table.arrow")

    @staticmethod
    def digest(path: Path) -> str:
        """The SHA-256 of a file that the user named."""
        try:
            return file_digest(path)
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", path) from None


def check_length(words: np.ndarray, name: Path | str, rows: np.ndarray | None = None) -> None:
    """Refuse sentences too long to translate. `rows` are their indices in the file, if they are not all of it."""
    if words.max(initial=0) > MAX_SENTENCE_WORDS:
        index = int(np.argmax(words > MAX_SENTENCE_WORDS))
        row = 1 + (index if rows is None else rows[index])
        raise InputError(f"row {row} has {words[index]:,} words, over the limit of {MAX_SENTENCE_WORDS:,}", name)


def _chunks(files: CorpusFiles, data: DataSettings, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    rows = read_rows(files, data)
    first, has_source, has_target = True, False, False
    while chunk := list(islice(rows, CHUNK_ROWS)):
        sources = [clean(row[0]) for row in chunk]
        targets = [clean(row[1]) for row in chunk]
        if first:
            check_direction(sources, targets, data, files.paths[0])
            first = False
        has_source, has_target = has_source or any(sources), has_target or any(targets)
        alternatives = [[clean(text) for text in row[2:]] for row in chunk]
        measures = [[*map(count_words, sources)], [*map(count_words, targets)], [*map(fingerprint, sources)]]
        yield pa.record_batch([sources, targets, alternatives, *measures], schema=schema)
    if not has_source:
        raise InputError(f"holds no {data.source} sentences", files.file_of("source"))
    if not has_target:
        raise InputError(f"holds no {data.target} sentences", files.file_of("target"))
