"""Corpora with a file for each language, aligned by position."""

import re
import statistics
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from semnmt_core.corpus.files import CorpusFiles
from semnmt_core.corpus.formats.segments import SEGMENTED
from semnmt_core.corpus.lines import read_lines
from semnmt_core.corpus.trees import CONLLU
from semnmt_core.errors import InputError

_TAIL_ROWS = 50
_MARKUP = re.compile(r"\s*<(\?xml|mteval|srcset|refset|tmx)\b")
_TALK_METADATA = re.compile(
    r"\s*</?(doc|url|keywords|speaker|talkid|title|description|reviewer|translator|transcript)\b[^>]*>"
)


def read_pair(files: CorpusFiles, encoding: str) -> Iterator[Sequence[str]]:
    """Row i is sentence i of every file.

    Blank lines at the end are no rows. They stand for a blank side only in files with equal numbers of lines, and
    only if they are not making up for lines lost further up.
    """
    paths = files.paths
    lines, filled = [0] * len(paths), [0] * len(paths)

    def counted(index: int) -> Iterator[str]:
        for sentence in _sentences(paths[index], files.formats[index], files.tagged, encoding):
            lines[index] += 1
            if sentence:
                filled[index] = lines[index]
            yield sentence

    held = 0
    tail: deque[Sequence[str]] = deque(maxlen=_TAIL_ROWS)
    for row in zip_longest(*map(counted, range(len(paths))), fillvalue=""):
        if any(row):
            yield from [[""] * len(paths)] * held
            yield row
            tail.append(row)
            held = 0
        else:
            held += 1
    for index, path in enumerate(paths):
        short, long = (0, index) if filled[0] < filled[index] else (index, 0)
        gap = filled[long] - filled[short]
        if gap and (lines[index] != lines[0] or _shifted([(len(row[short]), len(row[long])) for row in tail], gap)):
            problem = f"has {filled[index]:,} lines, but {paths[0]} has {filled[0]:,}"
            raise InputError(f"{problem}, so line {filled[short] + 1} of {paths[long].name} has no partner", path)


def _shifted(lengths: list[tuple[int, int]], gap: int) -> bool:
    """Whether the lengths of the last sentences agree far better once the short file moves down by `gap` lines."""
    short, long = [one for one, _ in lengths[:-gap]], [other for _, other in lengths]
    if len(short) < 8:
        return False
    try:
        moved, unmoved = statistics.correlation(short, long[gap:]), statistics.correlation(short, long[:-gap])
    except statistics.StatisticsError:
        return False
    return moved > max(0.6, unmoved + 0.3)


def _sentences(path: Path, kind: str, tagged: bool, encoding: str) -> Iterator[str]:
    if kind in SEGMENTED:
        raise InputError("is XML or SGM, so the files beside it must be too", path)
    if kind == "conllu":
        yield from (sentence or "" for _, sentence, _ in CONLLU.read(path, encoding))
        return
    for number, line in enumerate(read_lines(path, encoding, keep_blank_end=True), 1):
        if number == 1 and _MARKUP.match(line):
            raise InputError("holds markup, not a sentence a line; end its name with .xml, .sgm or .tmx", path)
        if not (tagged and _TALK_METADATA.match(line)):
            yield line
