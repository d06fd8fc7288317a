"""Dependency trees in CoNLL-U."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa

from semnmt_core.corpus.lines import read_lines
from semnmt_core.corpus.sentences import MAX_SENTENCE_WORDS, clean
from semnmt_core.corpus.sidecar import Reader, Record
from semnmt_core.errors import InputError

_TEXT = re.compile(r"#\s*text\s*=(.*)")
_RANGE = re.compile(r"\d+-(\d{1,9})")
_EMPTY_NODE = re.compile(r"\d+\.\d+")


def _read(path: Path, encoding: str) -> Iterator[Record]:
    rows: list[tuple[int, list[str]]] = []
    sentence, start = None, 0
    for number, line in enumerate(chain(read_lines(path, encoding), [""]), 1):
        if not line:
            if rows:
                yield _tree(rows, sentence, path, start)
            elif sentence:
                raise InputError("this sentence has no tree", path, start)
            rows, sentence, start = [], None, 0
            continue
        start = start or number
        if line[0] != "#":
            rows.append((number, line.split("\t")))
            if len(rows) > MAX_SENTENCE_WORDS:
                raise InputError(f"the tree is over the limit of {MAX_SENTENCE_WORDS:,} words", path, start)
        elif text := _TEXT.match(line):
            sentence = text[1].strip()


def _tree(rows: list[tuple[int, list[str]]], sentence: str | None, path: Path, start: int) -> Record:
    words: list[str] = []
    tags, labels, heads, surface = [], [], [], []
    covered = 0
    for number, cells in rows:
        if len(cells) < 8:
            raise InputError(f"expected CoNLL-U's ten tab-separated columns, found {len(cells)}", path, number)
        index, word, _, tag, _, _, head, label = cells[:8]
        if index != str(len(words) + 1):
            if contraction := _RANGE.fullmatch(index):
                surface.append(word)
                covered = int(contraction[1])
            elif not _EMPTY_NODE.fullmatch(index):
                problem = f"expected word {len(words) + 1} or a blank line between trees, found {index[:20]!r}"
                raise InputError(problem, path, number)
            continue
        if not (head.isdecimal() and len(head) < 10):
            raise InputError(f"the head of {word!r} is {head[:20]!r}, not a word's number", path, number)
        words.append(word if word.isascii() and word.isalnum() else clean(word))
        tags.append(tag)
        labels.append(label)
        heads.append(int(head) - 1)
        if len(words) > covered:
            surface.append(word)
    if fault := tree_fault(heads):
        raise InputError(f"not a tree: {fault}", path, start)
    return Record(
        start, sentence or " ".join(surface), {"words": words, "tags": tags, "labels": labels, "heads": heads}
    )


def tree_fault(heads: list[int]) -> str | None:
    """Why `heads` (from 0, with -1 for the root) do not form one tree, or None if they do."""
    if (roots := heads.count(-1)) != 1:
        return f"it has {roots} roots"
    if max(heads) >= len(heads):
        return f"a head is word {max(heads) + 1}, but there are {len(heads)} words"
    # Each walk towards the root marks its words, and ends at the first marked one: its own mark means a cycle.
    marks = [-1] * len(heads)
    for first in range(len(heads)):
        word = first
        while word >= 0 and marks[word] < 0:
            marks[word], word = first, heads[word]
        if word >= 0 and marks[word] == first:
            return f"word {word + 1} is its own ancestor"
    return None


_NAMES = pa.list_(pa.string())
CONLLU = Reader(
    name="conllu",
    schema=pa.schema({"words": _NAMES, "tags": _NAMES, "labels": _NAMES, "heads": pa.list_(pa.int32())}),
    side="source",
    read=_read,
)
