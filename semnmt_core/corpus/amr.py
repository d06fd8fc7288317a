"""AMR graphs, in PENMAN notation or in NeuralAMR's forms without variables.

The graphs are those that the penman library reads. This parser is several times faster, and refuses the broken
graphs that penman reads in part.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from semnmt_core.corpus.lines import MAX_LINE_CHARACTERS, read_lines
from semnmt_core.corpus.sentences import clean
from semnmt_core.corpus.sidecar import Reader, Record
from semnmt_core.errors import InputError

MAX_NODES = 5_000
MAX_DEPTH = 200

_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
_NAME = r'[^ \t\r\n\v\f"()/:~]++'
_ATOM = rf"({_NAME}|{_STRING})"
_SKIP = r"\s*+(?:~(?:[a-z]\.?)?\d++(?:,\d++)*+\s*+)?+"  # space, and an alignment such as ~e.3,4
# One match is a node with the role that leads to it and the brackets that close after it; or else a stray piece.
_STEP = re.compile(rf"(?:(:{_NAME}){_SKIP})?+(\(?+)\s*+{_ATOM}{_SKIP}(?:/\s*+{_ATOM}{_SKIP})?+([\s)]*+)|(\S[\s\S]*+)")
_STRINGS = re.compile(_STRING + "?")
_ANONYMISED = re.compile(r"([a-zA-Z]+)_[\w-]+_\d+")
_SENTENCE = re.compile(r"::(snt|tok)(?:\s(.*?))?(?=\s::[a-z]|$)")


class MalformedGraphError(ValueError):
    """Text that is not one whole graph."""


def parse_graph(text: str) -> dict[str, Any]:
    """One graph as the columns of `AMR`. Node 0 is the root, and edge i runs from `heads[i]` to `tails[i]`."""
    nodes: list[str] = []
    variables: dict[str, int] = {}
    edges: list[tuple[int, str, int | str]] = []
    path: list[int] = []
    # Without variables, the root needs no brackets, and then stays open to the end.
    floor = 0
    for role, opens, atom, concept, closes, stray in _STEP.findall(unicodedata.normalize("NFC", text)):
        if stray:
            raise MalformedGraphError(f"expected a role and its node or value at {stray[:40].splitlines()[0]!r}")
        if not nodes:
            if role or (concept and not opens):
                raise MalformedGraphError(f"expected a graph to open at {role or atom!r}")
            floor, opens = int(not opens), "("
        elif not path:
            raise MalformedGraphError(f"{role or opens + atom!r} comes after the bracket that closes the graph")
        elif not role:
            # NeuralAMR writes `( date-entity year_date-entity_0 )`, where the name stands in for the role.
            if variables or opens or not (anonymised := _ANONYMISED.fullmatch(atom)):
                raise MalformedGraphError(f"{opens + atom!r} has no role before it")
            role = ":" + anonymised[1]
        if opens:
            index = len(nodes)
            if concept:
                if atom in variables or len(variables) < index or atom[0] == '"':
                    raise MalformedGraphError(f"the variable {atom!r} is defined twice, or where none can be")
                variables[atom] = index
            elif variables:
                raise MalformedGraphError(f"the node {atom!r} has no concept")
            nodes.append(concept or atom)
            if path:
                edges.append((path[-1], role, index))
            path.append(index)
            if len(path) > MAX_DEPTH:
                raise MalformedGraphError(f"it is nested deeper than the limit of {MAX_DEPTH}")
        elif concept:
            raise MalformedGraphError(f"a bracket is missing before '{atom} / {concept}'")
        else:
            edges.append((path[-1], role, atom))
        if closed := closes.count(")"):
            if closed > len(path) - floor:
                raise MalformedGraphError(f"there are too many closing brackets after {concept or atom!r}")
            del path[-closed:]
    if not nodes:
        raise MalformedGraphError("it is empty")
    if len(path) > floor:
        raise MalformedGraphError(f"the bracket of {nodes[path[-1]]!r} is never closed")
    return _columns(nodes, variables, edges)


def _columns(nodes: list[str], variables: dict[str, int], edges: list[tuple[int, str, int | str]]) -> dict[str, Any]:
    """Resolve names, which may point forward, and turn inverse roles round."""
    heads, tails, labels = [], [], []
    for head, role, tail in edges:
        label, inverse = _label(role)
        if isinstance(tail, str):
            if tail in variables:
                tail = variables[tail]
            else:
                nodes.append(tail)
                tail = len(nodes) - 1
                # A constant heads no edge. Without variables, though, a leaf is as likely a concept.
                if inverse and variables:
                    label, inverse = role[1:], False
        heads.append(tail if inverse else head)
        tails.append(head if inverse else tail)
        labels.append(label)
    if len(nodes) > MAX_NODES or len(labels) > 2 * MAX_NODES:
        raise MalformedGraphError(f"it is over the limit of {MAX_NODES:,} nodes and {2 * MAX_NODES:,} edges")
    nodes = [_unquoted(node) if node[0] == '"' or "&" in node else node for node in nodes]
    return {"nodes": nodes, "heads": heads, "tails": tails, "labels": labels}


@lru_cache(maxsize=4096)
def _label(role: str) -> tuple[str, bool]:
    from penman.models.amr import model

    inverse = model.is_role_inverted(role)
    return (model.invert_role(role) if inverse else role)[1:], inverse


def _unquoted(node: str) -> str:
    if node[0] == '"':
        node = node[1:-1].replace('\\"', '"').replace("\\\\", "\\")
    return clean(node)


def _blocks(path: Path, encoding: str) -> Iterator[tuple[int, str | None, str]]:
    """Each graph's first line, the sentence in the comments above it, and its text."""
    lines: list[str] = []
    comments: dict[str, str] = {}
    start = depth = size = 0
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not (line := line.strip()):
            continue
        if lines and line[0] in "#(" and (line[0] == "#" or lines[-1][-1] == ")"):
            break  # The next graph begins while this one is open, which the parser will report.
        if line[0] == "#":
            for key, sentence in _SENTENCE.findall(line):
                if comments.get(key):
                    raise InputError(f"the sentence before this one has no graph: {comments[key]!r}", path, number)
                comments[key] = sentence.strip()
            continue
        if not lines:
            start = number
        lines.append(line)
        size += len(line)
        if '"' in line:
            line = _STRINGS.sub("", line)
        depth += line.count("(") - line.count(")")
        if size > MAX_LINE_CHARACTERS:
            raise InputError(f"the graph is over the limit of {MAX_LINE_CHARACTERS:,} characters", path, start)
        if depth <= 0:
            yield start, comments.get("snt", comments.get("tok")), "\n".join(lines)
            lines, comments, depth, size = [], {}, 0, 0
    if lines:
        yield start, None, "\n".join(lines)


def _read(path: Path, encoding: str) -> Iterator[Record]:
    lone_word, has_variables = 0, False
    for line, sentence, text in _blocks(path, encoding):
        try:
            graph = parse_graph(text)
        except MalformedGraphError as error:
            raise InputError(f"malformed graph: {error}", path, line) from None
        # One word is a graph in NeuralAMR's forms. Among PENMAN graphs it is a parser's `None`, or stray text.
        if not graph["labels"] and "/" not in text:
            lone_word = lone_word or line
        elif not has_variables:
            has_variables = "/" in _STRINGS.sub("", text)
        if lone_word and has_variables:
            raise InputError("malformed graph: a word stands where a graph should", path, lone_word)
        yield Record(line, sentence, graph)


_NAMES, _INDICES = pa.list_(pa.string()), pa.list_(pa.int32())
AMR = Reader(
    name="amr",
    schema=pa.schema({"nodes": _NAMES, "heads": _INDICES, "tails": _INDICES, "labels": _NAMES}),
    side="source",
    read=_read,
    blank={"nodes": ["amr-empty"], "heads": [], "tails": [], "labels": []},
)
