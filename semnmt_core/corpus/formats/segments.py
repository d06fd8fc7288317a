"""IWSLT's XML and WMT's SGM: a file of `<seg>` elements for each language.

Published files have bare `&` and `<` in their text, so no XML parser reads them.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from semnmt_core.corpus.lines import read_lines
from semnmt_core.errors import InputError

SEGMENTED = {"xml", "sgm", "sgml"}

_TAG = re.compile(r"<(/?)(doc|seg)(?=[\s/>])([^<>]*)>", re.IGNORECASE)
_ID = re.compile(r"""\b(?:doc)?id\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))""", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,32};")
_CDATA = re.compile(r"\s*<!\[CDATA\[(.*)\]\]>\s*", re.DOTALL)


def read_segments(paths: Sequence[Path], encoding: str) -> Iterator[Sequence[str]]:
    """Rows in the source's order. Segments are paired by document and id, since references may be in another order."""
    source, *references = (_segments(path, encoding) for path in paths)
    for path, found in zip(paths[1:], references, strict=True):
        for has, lacks, here, there in ((source, found, paths[0], path), (found, source, path, paths[0])):
            if lone := next((key for key in has if key not in lacks), None):
                problem = f"segment {lone[1]} of document {lone[0]} is not in {there.name}"
                raise InputError(problem, here, has[lone][0][0])
    for key, copies in source.items():
        if len(copies) > 1:
            raise InputError(f"segment {key[1]} of document {key[0]} comes twice", paths[0], copies[1][0])
        # A file with several references repeats each document.
        yield [text for found in (source, *references) for _, text in found[key]]


def _segments(path: Path, encoding: str) -> dict[tuple[str, str], list[tuple[int, str]]]:
    """Each segment's line and text, by document and id."""
    text = "\n".join(read_lines(path, encoding))
    found = defaultdict(list)
    document, documents, segments = "", 0, 0
    line, position = 1, 0
    opened: tuple[str, int] | None = None
    for tag in _TAG.finditer(text):
        closes, name, attributes = tag[1], tag[2].lower(), tag[3]
        if opened:
            if not (closes and name == "seg"):
                break
            found[document, opened[0]].append((line, _unescaped(text[opened[1] : tag.start()])))
            opened = None
        elif not closes:
            line, position = line + text.count("\n", position, tag.start()), tag.start()
            given = "".join(match.groups("")) if (match := _ID.search(attributes)) else ""
            if name == "doc":
                documents, segments = documents + 1, 0
                document = given or str(documents)
                continue
            segments += 1
            if attributes.endswith("/"):
                found[document, given or str(segments)].append((line, ""))
            else:
                opened = (given or str(segments), tag.end())
    if opened:
        raise InputError("this <seg> is never closed", path, line)
    if not found:
        raise InputError("has no <seg> element", path)
    return dict(found)


def _unescaped(text: str) -> str:
    if verbatim := _CDATA.fullmatch(text):
        return verbatim[1]
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
