"""A user's own metric: how it is named, what it is given and what it may return."""

import importlib
import importlib.util
import inspect
import math
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from semnmt_core import InputError, explain
from sweeps.results import Split

MetricLike = str | Callable[..., Any]
"""A function, or its name as `MODULE:FUNCTION` or `FILE.py:FUNCTION`."""


class Metric:
    """Calls `function(hypotheses, references)`, with `sources` and `all_references` too if it has such parameters."""

    def __init__(self, given: MetricLike) -> None:
        self._function = _load(given) if isinstance(given, str) else given
        if not callable(self._function):
            raise InputError(f"the metric {given!r} is not a function")
        self.name = given.rpartition(":")[2] if isinstance(given, str) else getattr(given, "__name__", "score")
        self.name = "score" if self.name == "<lambda>" else self.name
        self._wanted: Collection[str] = ()
        # A compiled function may have no signature.
        with suppress(ValueError):
            self._wanted = inspect.signature(self._function).parameters.keys()

    def __call__(self, hypotheses: Sequence[str], split: Split, what: str) -> dict[str, float]:
        """Scores by name. The function gets copies, so nothing that it does can change another trial's score."""
        more = {"sources": list(split.sources), "all_references": list(map(list, split.references))}
        wanted = {name: lines for name, lines in more.items() if name in self._wanted}
        try:
            result = self._function(list(hypotheses), list(split.references[0]), **wanted)
        except Exception as error:
            raise InputError(f"the metric {self.name} failed on {what}: {explain(error)}") from error
        scores = result if isinstance(result, Mapping) else {self.name: result}
        try:
            if scores and not any(isinstance(value, str | bytes) for value in scores.values()):
                return {str(name): _finite(float(value)) for name, value in scores.items()}
        except (TypeError, ValueError, RuntimeError):
            pass
        raise InputError(f"the metric {self.name} should return a number or a dict of numbers, not {result!r:.100}")


def _finite(value: float) -> float:
    """NaN stands for any score that cannot be averaged."""
    return value if math.isfinite(value) else math.nan


def _load(name: str) -> Any:
    place, _, function = name.rpartition(":")
    if not place or not function:
        raise InputError(f"the metric {name} should be MODULE:FUNCTION or FILE.py:FUNCTION")
    file = Path(place).expanduser() if place.endswith(".py") else None
    if file and not file.is_file():
        raise InputError("there is no such file", file)
    # As when Python runs a script, its neighbours can be imported. They come last, so that none hides a library.
    if (folder := str(file.absolute().parent if file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        module = _import_file(file) if file else importlib.import_module(place)
    except (Exception, SystemExit) as error:
        raise InputError(f"the metric {name} cannot be imported: {explain(error)}") from error
    try:
        return attrgetter(function)(module)
    except AttributeError:
        raise InputError(f"has no function {function}", getattr(module, "__file__", None) or place) from None


def _import_file(file: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"semnmt_metric_{file.stem}", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
