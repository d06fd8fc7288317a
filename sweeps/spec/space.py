"""The configurations that one arm can have."""

import itertools
import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic_core import to_jsonable_python

from semnmt_core import SettingError
from sweeps.engines.settings import TrialSettings, reads
from sweeps.spec.dimension import Choice, Dimension

Values = dict[str, Any]
"""Searched settings by dotted name. A key whose `when` does not hold is absent."""
DRAWS = 500
"""How many draws may be invalid or taken before a space counts as empty."""


@dataclass(frozen=True)
class Space:
    fixed: Mapping[str, Any]
    """What the spec sets. A searched key takes its value from here, or its default, where its `when` does not hold."""
    dimensions: Mapping[str, Dimension]
    """Each comes after those that its `when` names."""

    @classmethod
    def ordered(cls, fixed: Mapping[str, Any], dimensions: Mapping[str, Dimension]) -> "Space":
        try:
            TopologicalSorter({key: dimension.when for key, dimension in dimensions.items()}).prepare()
        except CycleError as error:
            raise SettingError(error.args[1][0], f"`when` goes in a circle: {' -> '.join(error.args[1])}") from None

        def depth(key: str) -> int:
            return max((1 + depth(other) for other in dimensions[key].when if other in dimensions), default=0)

        return cls(fixed, {key: dimensions[key] for key in sorted(dimensions, key=depth)})

    def pinned(self, key: str, value: Any) -> "Space":
        """The part of this space in which `key`, if it is searched, takes `value` wherever it applies."""
        if key not in self.dimensions:
            return self
        return Space(self.fixed, {**self.dimensions, key: Choice(key, self.dimensions[key].when, [value])})

    def value(self, key: str, values: Mapping[str, Any]) -> Any:
        """What `key` is when the searched settings are `values`."""
        if key in values or key in self.fixed:
            return values.get(key, self.fixed.get(key))
        field = TrialSettings.fields([key]).get(key)
        if field is None or field.is_required():
            return None
        return to_jsonable_python(field.get_default(call_default_factory=True))

    @cached_property
    def keys(self) -> list[str]:
        """The settings that this arm's engine reads, with the flags that the arm sets or searches."""
        given = [*(key for key, value in self.fixed.items() if value is not None), *self.dimensions]
        engine = self.value("engine", {})
        return [key for key in dict.fromkeys([*TrialSettings.fields(given), *given]) if reads(engine, key, given)]

    def build(self, pick: Callable[[Dimension], Any]) -> Values:
        """Ask `pick` for the value of each dimension that applies."""
        values: Values = {}
        for key, dimension in self.dimensions.items():
            if self._applies(dimension, values):
                values[key] = pick(dimension)
        return values

    def settings(self, values: Mapping[str, Any]) -> TrialSettings:
        return TrialSettings.parse({**self.fixed, **values})

    def valid(self, values: Mapping[str, Any]) -> bool:
        try:
            self.settings(values)
        except SettingError:
            return False
        return True

    def draws(self, seed: object = 0) -> Iterator[Values]:
        """Seeded random configurations, valid or not."""
        generator = random.Random(str(seed))
        for _ in range(DRAWS if self.dimensions else 1):
            yield self.build(lambda dimension: dimension.at(generator.random()))

    def nearest(self, values: Mapping[str, Any]) -> Values:
        """The configuration, valid or not, that keeps to `values`, fixed values and defaults wherever the space can."""
        return self.build(lambda d: value if (value := self.value(d.key, values)) in d else d.landmarks()[0])

    def example(self, having: str | None = None) -> Values | None:
        """A valid configuration, in which the key `having` applies."""
        candidates = itertools.chain([self.nearest({})], self.draws())
        return next((values for values in candidates if having in {None, *values} and self.valid(values)), None)

    def grid(self) -> Iterator[Values]:
        """Every configuration, valid or not. A continuous setting takes its lowest value."""
        dimensions = list(self.dimensions.values())

        def walk(values: Values, index: int) -> Iterator[Values]:
            if index == len(dimensions):
                yield values
            elif self._applies(dimension := dimensions[index], values):
                for value in dimension.values or dimension.landmarks()[:1]:
                    yield from walk(values | {dimension.key: value}, index + 1)
            else:
                yield from walk(values, index + 1)

        return walk({}, 0)

    def size(self, limit: int) -> int:
        """How many valid configurations there are, if that is surely under `limit`; otherwise `limit`."""
        few = [] if self.continuous() else list(itertools.islice(self.grid(), 10 * limit))
        return min(limit, sum(map(self.valid, few))) if 0 < len(few) < 10 * limit else limit

    def continuous(self) -> list[str]:
        return [key for key, dimension in self.dimensions.items() if dimension.values is None]

    def _applies(self, dimension: Dimension, values: Values) -> bool:
        return all(self.value(key, values) in wanted for key, wanted in dimension.when.items())
