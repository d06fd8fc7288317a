"""The file formats of parallel text. Each reader gives rows of raw text: the source, then each reference."""

from collections.abc import Iterator, Sequence

from semnmt_core.corpus.formats.pairs import read_pair
from semnmt_core.corpus.layout import CorpusFiles
from semnmt_core.corpus.settings import DataSettings


def read_rows(files: CorpusFiles, data: DataSettings) -> Iterator[Sequence[str]]:
    """The rows of one corpus, in the format that its file names give."""
    return read_pair(files.paths, files.formats, data.encoding)
