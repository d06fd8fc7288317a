"""The values that one searched setting can take."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from semnmt_core import suggestion
from sweeps.engines.settings import TrialSettings
from sweeps.spec.document import Node

MAX_STEPS = 10_000
Conditions = Mapping[str, Sequence[Any]]
"""For each of some other settings, the values under which this one is searched."""


@dataclass(frozen=True)
class Choice:
    key: str
    when: Conditions
    values: Sequence[Any]

    def at(self, share: float) -> Any:
        """The value at `share`, in [0, 1), of the way through."""
        return self.values[int(share * len(self.values))]

    def landmarks(self) -> Sequence[Any]:
        return self.values

    def __contains__(self, value: Any) -> bool:
        return value in self.values

    def as_yaml(self) -> Any:
        return {"values": list(self.values), "when": dict(self.when)} if self.when else list(self.values)


@dataclass(frozen=True)
class Range:
    key: str
    when: Conditions
    low: float
    high: float
    log: bool

    @property
    def values(self) -> Sequence[int] | None:
        """Every value, if the setting is an integer."""
        return range(self.low, int(self.high) + 1) if isinstance(self.low, int) else None

    def at(self, share: float) -> float:
        """The value at `share`, in [0, 1), of the way through."""
        low, high = (self.low - 0.5, self.high + 0.5) if self.values else (self.low, self.high)
        return self.tidy(low * (high / low) ** share if self.log else low + (high - low) * share)

    def tidy(self, value: float) -> float:
        """Round to what a paper can print: an integer, or four significant digits."""
        return min(max(round(value) if self.values else float(f"{value:.4g}"), self.low), self.high)

    def landmarks(self) -> Sequence[float]:
        return self.low, self.high

    def __contains__(self, value: Any) -> bool:
        return isinstance(value, int | float) and self.low <= value <= self.high

    def as_yaml(self) -> Any:
        return {"low": self.low, "high": self.high, "log": self.log} | ({"when": dict(self.when)} if self.when else {})


Dimension = Choice | Range


def read_dimension(key: str, node: Node) -> Dimension:
    """From a list, or from a mapping of `values` or `low`, `high` and `log` or `step`, with an optional `when`."""
    if isinstance(node.value, list):
        return Choice(key, {}, _values(key, node))
    if not isinstance(node.value, dict):
        raise node.error(f"{key}: to search it, give a list of values or {{low: ..., high: ...}}")
    parts = node.value
    allowed = ["values", "when"] if "values" in parts else ["low", "high", "log", "step", "when", "values"]
    for name, part in parts.items():
        if name not in allowed:
            raise part.error(f"{key}: `{name}` does not belong here{suggestion(name, allowed)}")
    conditions = parts["when"].items(f"{key}: when") if "when" in parts else ()
    when = {(other := TrialSettings.spelling(name)): _values(other, values) for name, values in conditions}
    if "values" in parts:
        return Choice(key, when, _values(key, parts["values"]))
    return _range(key, when, node)


def _values(key: str, node: Node) -> list[Any]:
    values: dict[str, Any] = {}
    for item in node.value if isinstance(node.value, list) else [node]:
        value = item.coerce(key, TrialSettings.coerce)
        if repr(value) in values:
            raise item.error(f"{key}: {value!r} is listed twice")
        values[repr(value)] = value
    if not values:
        raise node.error(f"{key}: the list is empty")
    return list(values.values())


def _range(key: str, when: Conditions, node: Node) -> Dimension:
    parts = node.value
    if "low" not in parts or "high" not in parts:
        raise node.error(f"{key}: give `values`, or both `low` and `high`")
    low, high = (parts[end].coerce(key, TrialSettings.coerce) for end in ("low", "high"))
    if not {type(low), type(high)} <= {int, float}:
        raise node.error(f"{key}: is not a number, so list its values")
    if type(low) is not type(high):
        # A flag has no declared type, so only its ends tell whether it is a whole number.
        low, high = float(low), float(high)
    if low >= high:
        raise node.error(f"{key}: `low` should be less than `high`")
    log = parts["log"].value if "log" in parts else False
    if not isinstance(log, bool):
        raise parts["log"].error(f"{key}: `log` should be true or false")
    if log and (low <= 0 or "step" in parts):
        raise node.error(f"{key}: `log` needs a `low` above 0, and no `step`")
    if "step" not in parts:
        return Range(key, when, low, high, log)
    step = parts["step"].value
    if type(step) not in (int, type(low)) or not (high - low) / MAX_STEPS <= step < math.inf:
        kind = "whole number" if isinstance(low, int) else "number"
        raise parts["step"].error(f"{key}: `step` should be a {kind} above 0 that gives at most {MAX_STEPS:,} steps")
    steps = math.floor((high - low) / step + 1e-9)
    return Choice(key, when, [round(low + index * step, 12) for index in range(steps + 1)])
