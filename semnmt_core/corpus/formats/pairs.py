"""Corpora with a file for each language, aligned by position."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from semnmt_core.corpus.lines import read_lines
from semnmt_core.corpus.trees import CONLLU
from semnmt_core.errors import InputError

_MARKUP = re.compile(r"\s*<(\?xml|mteval|srcset|refset|tmx)\b")
_TALK_METADATA = re.compile(
    r"\s*</?(doc|url|keywords|speaker|talkid|title|description|reviewer|translator|transcript)\b[^>]*>"
)


def read_pair(paths: Sequence[Path], formats: Sequence[str], encoding: str) -> Iterator[Sequence[str]]:
    """Row i is sentence i of every file.

    Blank lines at the end are no rows. They stand for a blank side only in files with equal numbers of lines.
    """
    lines, filled = [0] * len(paths), [0] * len(paths)

    def counted(index: int) -> Iterator[str]:
        for lines[index], sentence in enumerate(_sentences(paths[index], formats[index], encoding), 1):
            if sentence:
                filled[index] = lines[index]
            yield sentence

    held = 0
    for row in zip_longest(*map(counted, range(len(paths))), fillvalue=""):
        if any(row):
            yield from [[""] * len(paths)] * held
            yield row
            held = 0
        else:
            held += 1
    for index, path in enumerate(paths):
        if filled[index] != filled[0] and lines[index] != lines[0]:
            short = 0 if filled[0] < filled[index] else index
            long = index - short
            problem = f"has {filled[index]:,} lines, but {paths[0]} has {filled[0]:,}"
            raise InputError(f"{problem}, so line {filled[short] + 1} of {paths[long].name} has no partner", path)


def _sentences(path: Path, kind: str, encoding: str) -> Iterator[str]:
    if kind == "conllu":
        yield from (sentence or "" for _, sentence, _ in CONLLU.read(path, encoding))
        return
    for number, line in enumerate(read_lines(path, encoding, keep_blank_end=True), 1):
        if number == 1 and _MARKUP.match(line):
            raise InputError("holds markup, not a sentence a line; end its name with .xml, .sgm or .tmx", path)
        if not (kind == "tags" and _TALK_METADATA.match(line)):
            yield line
