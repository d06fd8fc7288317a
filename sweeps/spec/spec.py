"""A spec with `extends`, arms and the command line resolved."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ruamel.yaml import YAML

from semnmt_core import Plugin, nest
from sweeps.engines.settings import TrialSettings
from sweeps.results import Arm, Comparison
from sweeps.spec.options import Options
from sweeps.spec.space import Space

FORMAT = 1
_NO_BEARING_ON_CORPUS = ("model.", "train.", "decode.", "fairseq.")


@dataclass(frozen=True)
class Spec:
    options: Options
    spaces: Mapping[str, Space]
    """By arm, the baseline first."""

    @property
    def baseline(self) -> str:
        return next(iter(self.spaces))

    @cached_property
    def shared(self) -> list[str]:
        """The keys that every arm searches."""
        keys = self.spaces[self.baseline].dimensions
        return [key for key in keys if all(key in space.dimensions for space in self.spaces.values())]

    @cached_property
    def groups(self) -> dict[str | None, Any]:
        """The values of `compare_by`, by their text."""
        key, space = self.options.compare_by, self.spaces[self.baseline]
        if key is None:
            return {None: None}
        values = space.dimensions[key].values if key in space.dimensions else [space.value(key, {})]
        return {str(value): value for value in values or ()}

    def space(self, arm: str, group: str | None) -> Space:
        key = self.options.compare_by
        return self.spaces[arm].pinned(key, self.groups[group]) if key else self.spaces[arm]

    def example(self, arm: str) -> TrialSettings:
        """Valid settings for an arm, as near as can be to its fixed values and the defaults."""
        return self.spaces[arm].settings(self.spaces[arm].example() or {})

    def corpora(self) -> Iterator[tuple[str, TrialSettings]]:
        """Arms with settings that between them take each listed value, and each end of a range, that may bear on the
        corpus. Each arm's `example` comes first."""
        for arm, space in self.spaces.items():
            yield arm, self.example(arm)
            seen = [space.example()]
            for key, dimension in space.dimensions.items():
                for value in () if key.startswith(_NO_BEARING_ON_CORPUS) else dimension.landmarks():
                    values = space.pinned(key, value).example(having=key)
                    if values is not None and values not in seen:
                        seen.append(values)
                        yield arm, space.settings(values)

    def plugins(self) -> dict[str, Plugin]:
        """The plug-ins that any arm names, which every worker must be able to import."""
        return TrialSettings.plugins(key for space in self.spaces.values() for key in [*space.fixed, *space.dimensions])

    def settings(self, arm: str, values: Mapping[str, Any]) -> TrialSettings:
        """The settings of a trial of an arm or a control."""
        control = next(each for each in self.arms if each.name == arm)
        return self.spaces[self.baseline if control.control == "widened" else control.control_of or arm].settings(
            values
        )

    @cached_property
    def arms(self) -> list[Arm]:
        """The arms, and then the controls."""
        arms = [
            Arm(name, list(dict.fromkeys([*self.shared, *space.dimensions]))) for name, space in self.spaces.items()
        ]
        plain = self.example(self.baseline)
        informed = {arm for arm, settings in self.corpora() if settings.knowledge_beyond(plain)}
        return arms + [
            Arm(f"{arm.name}-{control}", control=control, control_of=arm.name)
            for arm in arms[1:]
            for control in dict.fromkeys(self.options.controls)
            if control != "shuffled" or arm.name in informed
        ]

    def comparisons(self) -> list[Comparison]:
        pairs = []
        for arm in self.arms[1:]:
            if arm.control != "widened":
                pairs.append((arm.name, self.baseline))
            if arm.control_of:
                pairs.append((arm.control_of, arm.name))
        return [Comparison(arm, against, group) for group in self.groups for arm, against in pairs]

    def as_yaml(self) -> str:
        """A spec that gives the same sweep from anywhere, with every default written out."""
        first = self.spaces[self.baseline]
        common = {key: first.value(key, {}) for key in first.keys if all(key in s.keys for s in self.spaces.values())}
        shared = {
            key: dimension
            for key, dimension in first.dimensions.items()
            if key in common
            and all((s.dimensions.get(key), s.value(key, {})) == (dimension, common[key]) for s in self.spaces.values())
        }
        arms = {}
        for name, space in self.spaces.items():
            values = {key: space.value(key, {}) for key in space.keys}
            own = {key: value for key, value in values.items() if (key, value) not in common.items()}
            searched = {key: d.as_yaml() for key, d in space.dimensions.items() if key not in shared}
            arms[name] = own | ({"space": searched} if searched else {})
        document = {"format": FORMAT, **self.options.model_dump(mode="json"), **nest(common)}
        document |= {"space": {key: dimension.as_yaml() for key, dimension in shared.items()}, "arms": arms}
        yaml, text = YAML(), io.StringIO()
        yaml.representer.ignore_aliases = lambda _: True
        yaml.dump(document, text)
        return text.getvalue()
