"""YAML 1.2 as a tree whose every value knows where it was written."""

import json
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, nodes
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import YAMLError

from semnmt_core import InputError, SettingError

MAX_BYTES = 256_000
MAX_VALUES = 50_000
"""Counted with aliases expanded, so that a few lines cannot stand for billions of values."""
MAX_DEPTH = 20
_TOO_DEEP = f"is nested more than {MAX_DEPTH} deep"
_TYPED = {f"tag:yaml.org,2002:{kind}" for kind in ("int", "float", "bool", "null")}


@dataclass(frozen=True)
class Node:
    value: Any
    """A scalar, a list of nodes, or a dict of nodes."""
    path: Path | None
    """The file, or None for the command line and for Python."""
    line: int = 0
    text: str | None = None
    """A scalar as it was written."""
    origin: str = "command line"
    """What errors name if there is no file."""

    def plain(self, as_text: bool = False) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain(as_text) for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain(as_text) for node in self.value]
        return self.text if as_text and self.value is not None else self.value

    def error(self, problem: str) -> InputError:
        return InputError(problem, self.path, self.line) if self.path else InputError(problem, self.origin)

    def items(self, name: str) -> Iterator[tuple[str, "Node"]]:
        """The entries of the mapping called `name`, which may be left empty."""
        if self.value is not None and not isinstance(self.value, dict):
            raise self.error(f"{name}: should be a mapping of keys to values")
        yield from (self.value or {}).items()

    def coerce(self, key: str, coerce: Callable[[str, Any, Path], Any]) -> Any:
        """This value as setting `key`, with paths taken from its file's folder."""
        base = self.path.parent if self.path else Path()
        try:
            return coerce(key, self.plain(), base)
        except SettingError as error:
            # YAML takes the folder `2024` for a number; only the setting knows that it is text.
            try:
                return coerce(key, self.plain(as_text=True), base)
            except SettingError:
                raise self.error(str(error)) from None


def read_document(path: Path) -> Node:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the spec: {error.strerror}", path) from None
    if len(content) > MAX_BYTES:
        raise InputError(f"a spec may have at most {MAX_BYTES:,} bytes", path)
    return _Parser(path).parse(content)


def read_value(text: str) -> Node:
    """A value from the command line. Only a list, a mapping or a quoted string is held to YAML's punctuation."""
    if text.startswith(("[", "{", '"', "'")):
        return _Parser(None).parse(text)
    parser = _Parser(None)
    tag = parser.yaml.resolver.resolve(nodes.ScalarNode, text, (True, False))
    return parser.convert(nodes.ScalarNode(tag, text), 0, 0)


def read_object(value: Any, origin: str) -> Node:
    """A value from Python, under the same limits as a file."""
    try:
        text = json.dumps(value, ensure_ascii=False, default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(str(error), origin) from None
    if len(text) > MAX_BYTES:
        raise InputError(f"a spec may have at most {MAX_BYTES:,} bytes", origin)
    return _Parser(None, origin).parse(text)


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value[: MAX_VALUES + 1])
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    raise TypeError(f"a spec holds text, numbers, paths, lists and mappings, not {value!r}")


class _Parser:
    def __init__(self, path: Path | None, origin: str = Node.origin) -> None:
        self.path = path
        self.origin = origin
        self.count = 0
        self.yaml = YAML(typ="safe", pure=True)
        self.yaml.max_depth = MAX_DEPTH

    def parse(self, content: bytes | str) -> Node:
        try:
            with warnings.catch_warnings(action="ignore"):
                root = self.yaml.compose(content)
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", None) or str(error).splitlines()[0]
            problem = _TOO_DEEP if isinstance(error, MaxDepthExceededError) else f"is not valid YAML: {problem}"
            raise Node(None, self.path, mark.line + 1 if mark else 1, origin=self.origin).error(problem) from None
        return self.convert(root, 1, 0) if root else Node(None, self.path, 1)

    def convert(self, node: nodes.Node, line: int, depth: int) -> Node:
        here = Node(None, self.path, line, origin=self.origin)
        self.count += 1
        if self.count > MAX_VALUES:
            raise here.error(f"holds more than {MAX_VALUES:,} values, counting each use of an alias")
        if depth > MAX_DEPTH:
            raise here.error(_TOO_DEEP)
        if isinstance(node, nodes.SequenceNode):
            items = [self.convert(item, item.start_mark.line + 1, depth + 1) for item in node.value]
            return replace(here, value=items)
        if isinstance(node, nodes.MappingNode):
            return replace(here, value=self._entries(node, depth))
        try:
            value = self.yaml.constructor.construct_object(node) if str(node.tag) in _TYPED else node.value
        except (ValueError, LookupError):
            value = node.value
        return replace(here, value=value, text=node.value)

    def _entries(self, mapping: nodes.MappingNode, depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        for key, value in mapping.value:
            entry = self.convert(value, key.start_mark.line + 1, depth + 1)
            if not isinstance(key, nodes.ScalarNode):
                raise entry.error("a key should be a name, not a list or a mapping")
            if key.value in entries:
                raise entry.error(f"{key.value}: is given twice; first on line {entries[key.value].line}")
            entries[key.value] = entry
        if merged := entries.pop("<<", None):
            for part in merged.value if isinstance(merged.value, list) else [merged]:
                entries = dict(part.items("<<")) | entries
        return entries
