"""What one file, or one `--set`, says: each value checked alone, and sorted by where it applies."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from semnmt_core import InputError, SettingError
from sweeps.engines.settings import TrialSettings
from sweeps.spec.dimension import Dimension, read_dimension
from sweeps.spec.document import Node, read_document
from sweeps.spec.options import Options
from sweeps.spec.packaged import find_spec, no_such_spec
from sweeps.spec.spec import FORMAT

MAX_EXTENDS = 10
NOT_SEARCHED = (
    *("data.dir", "data.fetch", "data.dev", "data.test", "data.holdout_rows", "data.split_seed"),
    *("data.source", "data.target", "data.tokenised", "train.seed"),
)


@dataclass
class Level:
    """Settings for all arms, or for one."""

    fixed: dict[str, Any] = field(default_factory=dict)
    space: dict[str, Dimension] = field(default_factory=dict)
    nodes: dict[str, Node] = field(default_factory=dict)
    """Where each key was last given."""

    def under(self, other: "Level") -> "Level":
        """This level overridden by `other`, whose fixed values pin what this one searches."""
        space = {key: dimension for key, dimension in self.space.items() if key not in other.fixed}
        return Level(self.fixed | other.fixed, space | other.space, self.nodes | other.nodes)

    def only(self, keys: Collection[str]) -> "Level":
        parts: list[dict[str, Any]] = [self.fixed, self.space, self.nodes]
        return Level(*({key: value for key, value in part.items() if key in keys} for part in parts))


@dataclass
class Draft:
    options: Level = field(default_factory=Level)
    shared: Level = field(default_factory=Level)
    arms: dict[str, Level] = field(default_factory=dict)

    def under(self, other: "Draft") -> "Draft":
        arms = self.arms | {name: self.arms.get(name, Level()).under(level) for name, level in other.arms.items()}
        return Draft(self.options.under(other.options), self.shared.under(other.shared), arms)


def read_draft(document: Node, depth: int = 0) -> Draft:
    """A whole spec, over those that it extends."""
    entries = dict(document.items("the spec"))
    if (version := entries.pop("format", None)) and version.value != FORMAT:
        raise version.error(f"format: {version.plain()!r} is not one that this release of semnmt reads")
    parent = entries.pop("extends", None)
    draft = draft_of(entries)
    if parent is None:
        return draft
    if not isinstance(parent.value, str):
        raise parent.error("extends: should be the path or the name of one spec")
    if (target := find_spec(parent.value, document.path)) is None:
        raise parent.error(f"extends: {no_such_spec(parent.value, document.path)}")
    if depth == MAX_EXTENDS:
        raise parent.error(f"extends: goes in a circle, or through more than {MAX_EXTENDS} files")
    return read_draft(read_document(target), depth + 1).under(draft)


def draft_of(entries: dict[str, Node]) -> Draft:
    draft = Draft()
    arms = entries.pop("arms", Node(None, None))
    for name, node in arms.items("arms"):
        if not 0 < len(name) <= 100 or not name.isprintable():
            raise node.error("arms: a name should be 1 to 100 printable characters")
        draft.arms[name] = _level(dict(node.items(f"arms.{name}")), ["space"])
    own = {key: node for key, node in entries.items() if key.partition(".")[0] in Options.model_fields}
    for key, node in _leaves(own, Options.fields(), draft.options.nodes):
        if key == "controls" and isinstance(node.value, str):
            node = replace(node, value=[node], text=None)
        draft.options.fixed[key] = node.coerce(key, _coerce_option)
    rest = {key: node for key, node in entries.items() if key not in own}
    draft.shared = _level(rest, ["space", "arms", "extends", *Options.model_fields])
    return draft


def _coerce_option(key: str, value: Any, base: Path) -> Any:
    if key == "controls" and isinstance(value, list):
        value = [item.lower() if isinstance(item, str) else item for item in value]
    return Options.coerce(key, value, base)


def _level(entries: dict[str, Node], other_names: list[str]) -> Level:
    level = Level()
    space = entries.pop("space", Node(None, None))
    searched = dict(space.items("space"))
    searched |= {key.removeprefix("space."): entries.pop(key) for key in list(entries) if key.startswith("space.")}
    for key, node in _leaves(entries, _fields(entries), level.nodes, other_names):
        level.fixed[key] = node.coerce(key, TrialSettings.coerce)
    nodes: dict[str, Node] = {}
    for key, node in _leaves(searched, _fields(searched), nodes):
        if key == "engine":
            raise node.error("engine: cannot be searched; give each engine an arm")
        if key in NOT_SEARCHED:
            raise node.error(f"{key}: cannot be searched, since trials that differ in it cannot be ranked")
        level.space[key] = read_dimension(key, node)
    level.nodes |= nodes
    return level


def _fields(entries: dict[str, Node]) -> set[str]:
    """The built-in settings, and those of any plug-in that `entries` name."""
    known = set(TrialSettings.fields())
    for key, node in entries.items():
        try:
            known.update(TrialSettings.fields([key]))
        except SettingError as error:
            raise node.error(str(error)) from None
    return known


def _leaves(
    entries: dict[str, Node], known: Collection[str], seen: dict[str, Node], other_names: Collection[str] = ()
) -> Iterator[tuple[str, Node]]:
    """Each flag or `known` dotted key in `entries`, however it was nested. Adds it to `seen`; refuses any other."""
    sections = {key[:index] for key in known for index, letter in enumerate(key) if letter == "."}
    for written, node in entries.items():
        key = TrialSettings.spelling(written)
        if key in seen:
            raise node.error(f"{key}: is given twice; first on line {seen[key].line}")
        if key in known or TrialSettings.is_flag(key):
            seen[key] = node
            yield key, node
        elif key in sections:
            inner = {f"{key}.{name}": child for name, child in node.items(key)}
            yield from _leaves(inner, known, seen)
        else:
            raise _unknown(key, node, [*known, *sections, *other_names])


def _unknown(key: str, node: Node, names: list[str]) -> InputError:
    if key.partition(".")[0] in Options.model_fields and key.partition(".")[0] not in names:
        return node.error(f"{key}: applies to the whole sweep, so it belongs at the top of the spec")
    return node.error(f"{key}: {TrialSettings.unknown(key, names)}")
