"""From a file and the command line to a `Spec` in which every arm can be trained."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from semnmt_core import InputError, SettingError, suggestion
from sweeps.engines.settings import TrialSettings
from sweeps.planner.starts import given_starts
from sweeps.spec.document import Node, read_document, read_object, read_value
from sweeps.spec.draft import Draft, Level, draft_of, read_draft
from sweeps.spec.engines import for_engines
from sweeps.spec.options import Options
from sweeps.spec.packaged import find_spec, no_such_spec
from sweeps.spec.space import Space
from sweeps.spec.spec import Spec

MAX_GROUPS = 100

SpecLike = str | os.PathLike[str] | Mapping[str, Any]
"""A spec's path, the name of a packaged spec, or what a spec's YAML would hold."""
Changes = Sequence[str] | Mapping[str, Any]
"""`KEY=VALUE` texts, as after `--set`, or values by key."""


def read_spec(given: SpecLike, sets: Changes = (), data: str | os.PathLike[str] | None = None) -> Spec:
    """Read a spec, then apply `--data` and each `--set`."""
    document = _document(given)
    draft, path = read_draft(document), document.path
    levels = {name: draft.shared.under(level) for name, level in (draft.arms or {"baseline": Level()}).items()}
    options = draft.options
    changes = [] if data is None else [draft_of({"data.dir": Node(str(data), None, text=str(data))})]
    changes += [_read_change(key, node, list(levels)) for key, node in _pairs(sets)]
    for change in changes:
        options = options.under(change.options)
        levels = _apply(change, levels)
    levels = for_engines(levels, {name: _sources(level) for name, level in levels.items()}, [draft, *changes], path)
    spec = Spec(
        Options.parse({"name": path.stem.lstrip(".")[:100] if path else "sweep", **options.fixed}),
        {name: _space(name, level, document) for name, level in levels.items()},
    )
    try:
        _check(spec)
    except SettingError as error:
        raise options.nodes[error.key].error(str(error)) from None
    return spec


def _document(given: SpecLike) -> Node:
    if isinstance(given, Mapping):
        return read_object(given, "spec")
    if (path := find_spec(os.fspath(given))) is None:
        raise InputError(no_such_spec(os.fspath(given)))
    return read_document(path)


def _pairs(sets: Changes) -> Iterator[tuple[str, Node]]:
    if isinstance(sets, Mapping):
        yield from read_object(sets, "overrides").items("overrides")
        return
    for text in [sets] if isinstance(sets, str) else sets:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not equals or not key:
            raise InputError(f"--set {text}: should be KEY=VALUE")
        yield key, read_value(value)


def _read_change(key: str, node: Node, arms: list[str]) -> Draft:
    if key.partition(".")[0] != "arms":
        return draft_of({key: node})
    for arm in sorted(arms, key=len, reverse=True):
        if key.startswith(prefix := f"arms.{arm}."):
            return draft_of({"arms": Node({arm: Node({key.removeprefix(prefix): node}, None)}, None)})
    raise node.error(f"{key}: should be arms.ARM.KEY, where ARM is one of {', '.join(arms)}")


def _apply(change: Draft, levels: dict[str, Level]) -> dict[str, Level]:
    """Apply a `--set` to each arm, but never hand an arm the knowledge source that sets another apart from it."""
    in_use = set().union(*map(_sources, levels.values()))
    changed = {}
    for name, level in levels.items():
        if not (_sources(level.under(change.shared)) - _sources(level)) & in_use:
            level = level.under(change.shared)
        changed[name] = level.under(change.arms.get(name, Level()))
    return changed


def _sources(level: Level) -> set[str]:
    """The knowledge sources that some configuration of `level` turns on."""
    on = set()
    for name, section in TrialSettings.source_sections(level.nodes).items():
        prefix = f"{name}."
        fixed = {key.removeprefix(prefix): value for key, value in level.fixed.items() if key.startswith(prefix)}
        searched = [(key, dimension) for key, dimension in level.space.items() if key.startswith(prefix)]
        variants = [fixed | {key.removeprefix(prefix): value} for key, d in searched for value in d.landmarks()]
        try:
            if any(section.parse(values).enabled for values in [fixed, *variants]):
                on.add(name)
        except SettingError:
            on.add(name)
    return on


def _space(name: str, level: Level, document: Node) -> Space:
    # Searching the settings of a source that is off would spend the arm's budget on identical models.
    off = TrialSettings.source_sections(level.nodes).keys() - _sources(level)
    try:
        space = Space.ordered(level.fixed, {k: d for k, d in level.space.items() if k.partition(".")[0] not in off})
        if space.example() is None:
            space.settings(space.nearest({}))
    except SettingError as error:
        nodes = [node for key, node in level.nodes.items() if key == error.key or key in error.problem]
        node = level.nodes.get(error.key) or next(iter(nodes), document)
        raise node.error(f"{error} (in arm {name})") from None
    return space


def _check(spec: Spec) -> None:
    """Raise `SettingError` if an option does not fit the arms."""
    options = spec.options
    if options.compare_by is not None:
        _check_groups(spec, options.compare_by)
    for space in spec.spaces.values():
        if options.search.sampler == "grid" and (keys := space.continuous()):
            raise SettingError("search.sampler", f"a grid needs a list of values, or a `step`, for {keys[0]}")
    given_starts(spec)
    if not options.controls:
        return
    names = [arm.name for arm in spec.arms]
    if len(set(names)) < len(names):
        raise SettingError("controls", "an arm has the name of a control, ARM-shuffled or ARM-widened; rename it")
    for name, space in spec.spaces.items():
        if "widened" in options.controls and "model.width" not in space.keys:
            raise SettingError(
                "controls", f"`widened` is not for arm {name}, which runs on {space.value('engine', {})}"
            )
    for control in options.controls:
        if not any(arm.control == control for arm in spec.arms):
            need = "a knowledge source that the baseline lacks" if control == "shuffled" else "a baseline before it"
            raise SettingError("controls", f"`{control}` needs an arm with {need}")


def _check_groups(spec: Spec, key: str) -> None:
    if key not in TrialSettings.fields() and key not in spec.spaces[spec.baseline].keys:
        raise SettingError("compare_by", f"{key} is not a setting{suggestion(key, TrialSettings.fields())}")
    offered = []
    for space in spec.spaces.values():
        dimension = space.dimensions.get(key)
        if dimension and (dimension.when or not dimension.values or len(dimension.values) > MAX_GROUPS):
            raise SettingError("compare_by", f"{key} should have at most {MAX_GROUPS} values, and no `when`")
        offered.append(dimension.values if dimension else [space.value(key, {})])
    if any(values != offered[0] for values in offered):
        raise SettingError("compare_by", f"{key} should have the same values in every arm")
    for arm in spec.spaces:
        for group in spec.groups:
            if spec.space(arm, group).example() is None:
                raise SettingError("compare_by", f"arm {arm} has no valid configuration with {key} = {group}")
