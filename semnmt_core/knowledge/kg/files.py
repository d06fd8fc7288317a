"""The files of a knowledge graph. Where a file could be read in two ways, it is refused."""

import re
from array import array
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from semnmt_core.corpus.lines import read_lines
from semnmt_core.corpus.sentences import clean
from semnmt_core.errors import InputError

Row = tuple[int, list[str]]

_ROLES = ("head", "relation", "tail")
_HEADINGS = {
    heading: role
    for role, headings in zip(_ROLES, ("head subject", "relation predicate", "tail object"), strict=True)
    for heading in headings.split()
}
_WHOLE_FLOAT = re.compile(r"(\d+)\.0+")
_URI = re.compile(r"<?https?://[^/\s]+/(?:[^/\s]+/)?(\S+?)>?")
_QUALIFIER = re.compile(r" \([^()]*\)$")


@dataclass(frozen=True)
class Labels:
    names: dict[str, list[str]]
    """By entity id."""
    numbered: bool = False
    """The ids are places in the file."""


@dataclass(frozen=True)
class Triples:
    symbols: list[str]
    numbers: np.ndarray
    """[T, 3]: each head, relation and tail, as a place in `symbols`."""
    open_ke: bool


def read_labels(path: Path, encoding: str) -> Labels:
    """From lines of an id and its names; from lines of one name; or from OpenKE's lines of a name and its number."""
    rows = list(_rows(path, encoding))
    if all(len(cells) == 1 for _, cells in rows):
        return Labels({str(line - 1): [label_of(cells[0])] for line, cells in rows}, numbered=True)
    if _is_count(rows[0]):
        numbering = read_numbering(path, encoding)
        return Labels({number: [label_of(name)] for name, number in numbering.items()}, numbered=True)
    names: dict[str, list[str]] = {}
    for line, (key, *cells) in rows:
        if not cells and " " in key:
            raise InputError("expected an id, a tab and a name, as on other lines", path, line)
        names.setdefault(_id(key), []).extend(map(label_of, cells))
    return Labels(names)


def read_numbering(path: Path, encoding: str) -> dict[str, str]:
    """OpenKE's `entity2id.txt`: each entity's number, by its id."""
    return {key: number for _, (key, number) in _table(path, encoding, 2)[1]}


def read_triples(path: Path, encoding: str, order: str, labelled: Collection[str]) -> Triples:
    """`order` is `kg.columns`. The `labelled` ids help to tell the tails from the relations."""
    open_ke, rows = _table(path, encoding, 3)
    line, first = next(rows)
    headings = [_HEADINGS.get(cell.lower(), "") for cell in first]
    if sorted(headings) != list(_ROLES):
        rows = chain([(line, first)], rows)
    elif order in ("auto", named := ",".join(headings)):
        order = named
    else:
        raise InputError(f"its columns are {named}, but kg.columns is {order}", path, line)
    places: dict[str, int] = {}
    cells = array("i", (places.setdefault(cell, len(places)) for _, cells in rows for cell in cells))
    if not cells:
        raise InputError("has no triples", path)
    symbols, numbers = list(places), np.array(cells).reshape(-1, 3)
    if order == "auto":
        columns = ({symbols[place] for place in np.unique(column)} for column in numbers.T)
        if (order := _evident_order(*columns, labelled=labelled, open_ke=open_ke)) == "":
            advice = "set kg.columns to head,relation,tail or head,tail,relation"
            raise InputError(f"cannot tell which column of {first} is the relation; {advice}", path, line)
    return Triples(symbols, numbers[:, [order.split(",").index(role) for role in _ROLES]], open_ke)


def read_links(path: Path, encoding: str, order: str, source: Labels, target: Labels) -> list[tuple[str, str]]:
    """Pairs of a source id and a target id. `order` is `kg.link_columns`."""
    rows = list(_table(path, encoding, 2)[1])
    readings = {"source,target": [(a, b) for _, (a, b) in rows], "target,source": [(b, a) for _, (a, b) in rows]}
    fits = {name: [a in source.names and b in target.names for a, b in pairs] for name, pairs in readings.items()}
    possible = [name for name in readings if order in ("auto", name) and any(fits[name])]
    if not possible:
        raise InputError("no line joins an id of the source labels to one of the target labels", path)
    # Only a first line, which may be a header, is excused from fitting.
    if len(possible := [name for name in possible if all(fits[name][1:])] or possible) > 1:
        advice = "set kg.link_columns to source,target or target,source"
        raise InputError(f"cannot tell which column has the source language's ids; {advice}", path)
    (order,) = possible
    if source.numbered and target.numbered and not all(fits[order][1:]):
        problem = f"read as {order}, this link names a line that the label files lack; check kg.link_columns"
        raise InputError(problem, path, rows[fits[order].index(False, 1)][0])
    return readings[order]


def label_of(name: str) -> str:
    """A name as text would have it: `http://dbpedia.org/resource/Knox_College_(Illinois)` is `Knox College`."""
    if uri := _URI.fullmatch(name):
        name = unquote(uri[1])
    return _QUALIFIER.sub("", clean(name.replace("_", " ")))


def _evident_order(
    first: set[str], second: set[str], third: set[str], *, labelled: Collection[str], open_ke: bool
) -> str:
    """The order that the columns' distinct values show, or an empty string."""
    if all(map(str.isdecimal, chain(second, third))):
        # A relation's number is some entity's too, so only OpenKE's convention can decide.
        return "head,tail,relation" if open_ke and len(third) <= len(second) else ""
    entities = first.union(labelled)
    evidence = entities.isdisjoint(second), entities.isdisjoint(third)
    return {(True, False): "head,relation,tail", (False, True): "head,tail,relation"}.get(evidence, "")


def _table(path: Path, encoding: str, width: int) -> tuple[bool, Iterator[Row]]:
    """Whether the file opens with OpenKE's count of its rows, and those rows of `width` ids."""
    rows = _rows(path, encoding)
    first = next(rows)

    def checked() -> Iterator[Row]:
        count = 0
        for line, cells in rows if _is_count(first) else chain([first], rows):
            cells = cells if len(cells) > 1 else cells[0].split()
            if len(cells) != width or not all(cells):
                found = sum(map(bool, cells))
                raise InputError(f"expected {width} tab-separated columns, found {found}", path, line)
            count += 1
            yield line, list(map(_id, cells))
        if _is_count(first) and (str(count) != first[1][0] or not count):
            raise InputError(f"its first line announces {first[1][0]} rows, but {count} follow", path)

    return _is_count(first), checked()


def _rows(path: Path, encoding: str) -> Iterator[Row]:
    """The number and cells of each line that is not blank."""
    number = 0
    for number, line in enumerate(read_lines(path, encoding, setting="kg.encoding"), 1):
        if line:
            yield number, [_unquoted(cell.strip()) for cell in line.rstrip().split("\t")]
    if not number:
        raise InputError("is empty", path)


def _is_count(row: Row) -> bool:
    return len(row[1]) == 1 and row[1][0].isdecimal()


def _unquoted(cell: str) -> str:
    """A spreadsheet quotes cells that hold commas."""
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _id(cell: str) -> str:
    """pandas writes the number 1653 as `1653.0`."""
    return whole[1] if "." in cell and (whole := _WHOLE_FLOAT.fullmatch(cell)) else cell
