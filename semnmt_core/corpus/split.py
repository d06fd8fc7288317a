"""The kept rows of one split, and the way to their annotations."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from semnmt_core.corpus.cache import file_digest, key_of, read_table, stage, write_table
from semnmt_core.corpus.chunks import read_chunks
from semnmt_core.corpus.rows import SENTENCES, Part, check_length
from semnmt_core.corpus.sentences import clean, count_words
from semnmt_core.corpus.sidecar import Reader, Sidecar, match_records, pick_records, read_records, record_schema
from semnmt_core.errors import InputError

# `part` and `row` say where a row came from: which of the split's corpora, and which row of it, both from 0.
SPLIT_SCHEMA = pa.schema([*SENTENCES, ("part", pa.int32()), ("row", pa.int64())])


@dataclass(frozen=True, eq=False)
class Split:
    """Clean sentence pairs. `key` is a digest of them, and `table` has the columns of `SPLIT_SCHEMA`."""

    name: str
    key: str
    table: pa.Table = field(repr=False)
    parts: Sequence[Part] = field(default=(), repr=False)
    files: Mapping[str, Path] = field(default_factory=dict, repr=False)
    digests: dict[Path, str] = field(default_factory=dict, repr=False)
    """The SHA-256 of each annotation file that `sidecar` has found beside the text."""

    @classmethod
    def from_lines(cls, lines: Iterable[str], files: Mapping[str, Path] | None = None) -> "Split":
        """Sentences to translate, in memory, with the annotation file for each suffix in `files`."""
        sources = [clean(line) for line in lines]
        count = len(sources)
        check_length(np.array([count_words(source) for source in sources]), "the input")
        table = pa.table([sources, [""] * count, [[]] * count, [0] * count, np.arange(count)], schema=SPLIT_SCHEMA)
        paths = {suffix: Path(path) for suffix, path in (files or {}).items()}
        return cls("input", rows_digest(table.to_batches()), table, files=paths)

    def __len__(self) -> int:
        return len(self.table)

    def sources(self) -> list[str]:
        return self.table["source"].to_pylist()

    def targets(self) -> list[str]:
        return self.table["target"].to_pylist()

    def references(self) -> list[list[str]]:
        """One list of sentences for each reference; the first is `targets()`."""
        return [self.targets(), *map(list, zip(*self.table["alternatives"].to_pylist(), strict=True))]

    def sidecar(self, suffix: str, reader: Reader) -> Sidecar | None:
        """The annotations of these rows from the files that end in `suffix`, or None if there are no such files."""
        if not self.parts:
            return self._sidecar_in_memory(self.files[suffix], reader) if suffix in self.files else None
        found = [part.files.beside(suffix) for part in self.parts]
        paths = [path for path in found if path]
        if not paths:
            return None
        if len(paths) < len(found):
            missing = self.parts[found.index(None)].files.expected(suffix)
            raise InputError(f"is missing; since {paths[0]} exists, every {self.name} corpus needs one", missing)
        annotations = [_Annotation(part, path, suffix, reader) for part, path in zip(self.parts, paths, strict=True)]
        self.digests.update({annotation.path: annotation.digest for annotation in annotations})
        origins, rows = self.table["part"].to_numpy(), self.table["row"].to_numpy()

        def chunks() -> Iterator[pa.RecordBatch]:
            for index, annotation in enumerate(annotations):
                yield from annotation.at(rows[origins == index])

        selection = hashlib.sha256(origins.tobytes() + rows.tobytes()).hexdigest()
        key = key_of([annotation.key for annotation in annotations], selection)
        folder = stage("sidecars", key, lambda new: write_table(new / "table.arrow", reader.schema, chunks()))
        return Sidecar(read_table(folder / "table.arrow"), key)

    def _sidecar_in_memory(self, path: Path, reader: Reader) -> Sidecar:
        records = pa.Table.from_batches(read_records(reader, path, "utf-8"), record_schema(reader))
        picks = match_records(records, self.table["source"], path, "the input")
        table = pa.Table.from_batches(pick_records(reader, records.to_batches(), picks), reader.schema)
        return Sidecar(table, key_of(reader.name, file_digest(path), self.key))


class _Annotation:
    """One corpus's annotation file. It is parsed once and checked once, whichever rows are asked for later."""

    def __init__(self, part: Part, path: Path, suffix: str, reader: Reader) -> None:
        self.part, self.path, self.reader = part, path, reader
        self.side = part.files.side_of(suffix) or reader.side
        self.digest = part.digest(path)
        self.file_key = key_of(reader.name, str(reader.schema), self.digest, part.encoding)
        self.key = key_of(self.file_key, part.key, self.side)

    def at(self, rows: np.ndarray) -> Iterator[pa.RecordBatch]:
        def parse(folder: Path) -> None:
            chunks = read_records(self.reader, self.path, self.part.encoding)
            write_table(folder / "table.arrow", record_schema(self.reader), chunks)

        def match(folder: Path) -> None:
            sentences, text = read_table(self.part.path)[self.side], self.part.files.file_of(self.side).name
            np.save(folder / "picks.npy", match_records(read_table(records), sentences, self.path, text))

        records = stage("records", self.file_key, parse) / "table.arrow"
        picks = np.load(stage("matches", self.key, match) / "picks.npy")
        return pick_records(self.reader, read_chunks(records), picks[rows])


def rows_digest(chunks: Iterable[pa.RecordBatch]) -> str:
    """A digest of sentences that does not depend on how they are chunked."""
    digest = hashlib.sha256()
    for chunk in chunks:
        rows = zip(*(chunk[name].to_pylist() for name in SENTENCES.names), strict=True)
        digest.update("".join("\t".join((source, target, *more)) + "\n" for source, target, more in rows).encode())
    return digest.hexdigest()[:24]
