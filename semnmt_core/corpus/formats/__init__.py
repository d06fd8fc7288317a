"""The file formats of parallel text. Each reader gives rows of raw text: the source, then each reference."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from semnmt_core.corpus.files import CorpusFiles
from semnmt_core.corpus.formats.delimited import read_csv, read_tsv
from semnmt_core.corpus.formats.markup import read_xml
from semnmt_core.corpus.formats.pairs import read_pair
from semnmt_core.corpus.formats.records import read_json_lines, read_parquet
from semnmt_core.corpus.formats.segments import SEGMENTED, read_segments
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.errors import InputError

# Files that hold both languages, by extension.
TABLES: dict[str, Callable[[Path, DataSettings], Iterator[Sequence[str]]]] = {
    "tsv": read_tsv,
    "tab": read_tsv,
    "txt": read_tsv,
    "csv": read_csv,
    "jsonl": read_json_lines,
    "ndjson": read_json_lines,
    "json": read_json_lines,
    "parquet": read_parquet,
    "tmx": read_xml,
    "xml": read_xml,
}


def read_rows(files: CorpusFiles, data: DataSettings) -> Iterator[Sequence[str]]:
    """The rows of one corpus, in the format that its file names give."""
    if len(files.paths) > 1:
        if SEGMENTED.issuperset(files.formats):
            return read_segments(files.paths, data.encoding)
        return read_pair(files, data.encoding)
    if files.formats[0] not in TABLES:
        endings = ", ".join(f".{ending}" for ending in TABLES)
        problem = f"is neither one of a .{data.source} and .{data.target} pair, nor a table ({endings})"
        raise InputError(problem, files.paths[0])
    return TABLES[files.formats[0]](files.paths[0], data)
