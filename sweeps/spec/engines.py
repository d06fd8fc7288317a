"""Gives each arm the settings that its engine reads, so that none is searched in vain or silently ignored."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from sweeps.engines.settings import reads
from sweeps.spec.draft import Draft, Level
from sweeps.spec.space import Space


def for_engines(
    levels: Mapping[str, Level], sources: Mapping[str, Collection[str]], drafts: Sequence[Draft], path: Path | None
) -> dict[str, Level]:
    """`sources` are the knowledge sources that each arm turns on, and `drafts` all that made up the `levels`.

    A shared setting is for the arms that can read it. One inherited by `extends` cannot be unset, so it may go unread.
    """
    spaces = {name: Space(level.fixed, level.space) for name, level in levels.items()}
    for name, level in levels.items():
        engine = spaces[name].value("engine", {})
        for source in sorted(sources[name]):
            if not reads(engine, f"{source}.shuffle", ()):
                problem = f"engine: {engine} cannot use a knowledge source, and `{source}` is on in arm {name}"
                raise level.nodes["engine"].error(problem)
        own = {key for draft in drafts for key in draft.arms.get(name, Level()).nodes}
        for key, node in level.nodes.items():
            readers = [spaces[name]] if key in own else spaces.values()
            unset = level.fixed.get(key) is None and key not in level.space
            if node.path in (path, None) and not unset and not any(key in space.keys for space in readers):
                raise node.error(f"{key}: would have no effect, since arm {name} runs on `engine: {engine}`")
    return {name: level.only(spaces[name].keys) for name, level in levels.items()}
