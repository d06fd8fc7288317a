"""Knowledge sources from other packages, each known by the name of its section.

A plug-in is imported only when settings name its section, so one that is slow or broken costs other work nothing.
"""

import importlib.metadata
import os
import pkgutil
import sys
import traceback
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, get_args

from semnmt_core.errors import SettingError
from semnmt_core.knowledge.settings import SourceSettings

GROUP = "semnmt.sources"
"""The group of entry points."""
PLUGINS_VARIABLE = "SEMNMT_PLUGINS"
"""Holds `NAME=MODULE:CLASS,...` for plug-ins that can be imported but are not installed, as on a cluster's nodes."""


class Plugin(NamedTuple):
    settings: type[SourceSettings]
    source: str
    """The `Source` class as `module:name`."""
    code: Path
    """The folder of the top-level package that holds that class, or the file of a lone module."""


def plugin_names() -> list[str]:
    return sorted({*_named(), *importlib.metadata.entry_points(group=GROUP).names})


def find_plugin(name: str) -> Plugin | None:
    """None if nothing provides the section `name`. Raises `SettingError` if what does is broken."""
    if target := _named().get(name):
        return _load(name, target)
    if name not in _found:
        targets = {entry.value for entry in importlib.metadata.entry_points(group=GROUP, name=name)}
        if len(targets) > 1:
            raise SettingError(name, f"several plug-ins have this name; uninstall all but one of {sorted(targets)}")
        if not targets:
            return None
        _found[name] = targets.pop()
    return _load(name, _found[name])


def plugin(name: str) -> Plugin:
    """The plug-in of a section that valid settings have."""
    if (found := find_plugin(name)) is None:
        raise SettingError(name, "no installed package provides this plug-in")
    return found


# A search for entry points reads every installed package. A miss is not kept: a notebook may install the plug-in next.
_found: dict[str, str] = {}


def _named() -> dict[str, str]:
    pairs = (pair.partition("=") for pair in os.environ.get(PLUGINS_VARIABLE, "").split(","))
    return {name.strip(): target.strip() for name, _, target in pairs if target}


@cache
def _load(name: str, target: str) -> Plugin:
    from semnmt_core.knowledge.source import Source  # It imports torch, and the settings that import this module.

    try:
        source = pkgutil.resolve_name(target)
    except (Exception, SystemExit) as error:
        raise SettingError(name, f"the plug-in {target} cannot be imported: {explain(error)}") from error
    own = _settings_of(source) if isinstance(source, type) and issubclass(source, Source) else None
    if own is None:
        problem = "should be a subclass of semnmt_core.Source[S], where S is a subclass of SourceSettings"
        raise SettingError(name, f"the plug-in {target} {problem}")
    try:
        starts_on = own().enabled
    except Exception as error:
        problem = f"needs a default for every setting, and the property `enabled`: {explain(error)}"
        raise SettingError(name, f"the plug-in's {own.__name__} {problem}") from error
    if starts_on:
        raise SettingError(name, f"the plug-in's {own.__name__}.enabled should be false with the default settings")
    top = sys.modules[source.__module__.partition(".")[0]]
    return Plugin(own, target, Path(next(iter(top.__path__)) if hasattr(top, "__path__") else str(top.__file__)))


def _settings_of(source: type[Any]) -> type[SourceSettings] | None:
    given = (argument for base in getattr(source, "__orig_bases__", ()) for argument in get_args(base))
    return next((kind for kind in given if isinstance(kind, type) and issubclass(kind, SourceSettings)), None)


def explain(error: BaseException) -> str:
    """An error in a user's code on one line, with the place where it was raised."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if not frame.filename.startswith(("<", str(Path(os.__file__).parent)))]
    place = f" ({own[-1].filename}:{own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{place}"
