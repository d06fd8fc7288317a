"""Everything that decides one trial."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import ConfigDict, create_model, model_validator
from pydantic.fields import FieldInfo

from semnmt_core.backbones.settings import ModelSettings
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.decoding.settings import DecodeSettings
from semnmt_core.errors import SettingError
from semnmt_core.knowledge.plugins import Plugin, find_plugin, plugin_names
from semnmt_core.knowledge.settings import SourceSettings
from semnmt_core.knowledge.table import SOURCES
from semnmt_core.section import Section, suggestion
from semnmt_core.training.settings import TrainSettings


class _Settings(Section):
    # The extra sections are those of plug-ins, each present only if it was given.
    model_config = ConfigDict(extra="allow")

    data: DataSettings
    model: ModelSettings = ModelSettings()
    train: TrainSettings = TrainSettings()
    decode: DecodeSettings = DecodeSettings()

    @classmethod
    def source_sections(cls, given: Iterable[str] = ()) -> dict[str, type[SourceSettings]]:
        """The sections of the built-in knowledge sources, then those of the plug-ins that the keys `given` name."""
        built_in = {name: entry.settings for name, entry in SOURCES.items()}
        return built_in | {name: plugin.settings for name, plugin in cls.plugins(given).items()}

    @classmethod
    def plugins(cls, given: Iterable[str]) -> dict[str, Plugin]:
        """The plug-ins that the keys `given` name, in the order in which they work: that of their names."""
        names = sorted({key.partition(".")[0] for key in given}.difference(cls.model_fields))
        return {name: plugin for name in names if (plugin := find_plugin(name))}

    @classmethod
    def fields(cls, given: Iterable[str] = ()) -> dict[str, FieldInfo]:
        """The built-in settings by dotted name, and all those of the plug-ins that the keys `given` name."""
        fields = super().fields()
        for name, plugin in cls.plugins(given).items():
            fields = fields | {f"{name}.{key}": field for key, field in plugin.settings.fields().items()}
        return fields

    @classmethod
    def coerce(cls, key: str, value: Any, base: Path | None = None) -> Any:
        name, _, rest = key.partition(".")
        if (plugin := cls.plugins([key]).get(name)) is None:
            return super().coerce(key, value, base)
        try:
            return plugin.settings.coerce(rest, value, base)
        except SettingError as error:
            raise _within(name, error) from None

    def flat(self) -> dict[str, Any]:
        plugins = (self.model_extra or {}).items()
        return super().flat() | {f"{name}.{key}": value for name, own in plugins for key, value in own.flat().items()}

    def knowledge(self) -> dict[str, SourceSettings]:
        """The sections of the knowledge sources that are on."""
        sections = {name: getattr(self, name) for name in SOURCES} | (self.model_extra or {})
        return {name: section for name, section in sections.items() if section.enabled}

    def knowledge_beyond(self, other: "_Settings") -> list[str]:
        """The sources that have annotations to shuffle here, and are off or set otherwise in `other`."""
        theirs = other.knowledge()
        return [name for name, own in self.knowledge().items() if own.can_shuffle and own != theirs.get(name)]

    @classmethod
    def unknown(cls, key: str, known: Iterable[str]) -> str:
        """Why `key` is not one of the `known` names."""
        name, known = key.partition(".")[0], list(known)
        if any(other.partition(".")[0] == name for other in known):
            return f"unknown setting{suggestion(key, known)}"
        hint = suggestion(key, [*known, *plugin_names()]) or "."
        return f"unknown setting{hint} If `{name}` is a plug-in's section, install the package that provides it"

    @model_validator(mode="before")
    @classmethod
    def _parse_plugins(cls, values: Any) -> Any:
        if not isinstance(values, Mapping) or values.keys() <= cls.model_fields.keys():
            return values
        parsed = {name: value for name, value in values.items() if name in cls.model_fields}
        sections = cls.source_sections(values)
        for name in sorted(values.keys() - parsed.keys()):
            if name not in sections:
                raise SettingError(name, cls.unknown(name, [*cls.fields(), *cls.model_fields]))
            if not isinstance(own := values[name], Mapping | sections[name]):
                raise SettingError(name, f"should be a mapping of keys to values, not {own!r}")
            try:
                parsed[name] = sections[name].parse(dict(own))
            except SettingError as error:
                raise _within(name, error) from None
        return parsed

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        if self.train.bpe_dropout and self.data.vocabulary != "bpe":
            raise SettingError("train.bpe_dropout", f"needs data.vocabulary to be bpe, not {self.data.vocabulary}")
        for section in self.knowledge().values():
            section.check(self)
        return self


def _within(section: str, error: SettingError) -> SettingError:
    """A plug-in's settings do not know the name of their section."""
    return SettingError(f"{section}.{error.key.removeprefix(f'{section}.')}".rstrip("."), error.problem)


if TYPE_CHECKING:
    Settings = _Settings
else:
    _sections: dict[str, Any] = {name: (entry.settings, entry.settings()) for name, entry in SOURCES.items()}
    Settings = create_model("Settings", __base__=_Settings, __module__=__name__, **_sections)
