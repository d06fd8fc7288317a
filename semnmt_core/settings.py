"""Everything that decides one trial."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import create_model, model_validator

from semnmt_core.backbones.settings import ModelSettings
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.decoding.settings import DecodeSettings
from semnmt_core.knowledge.settings import SourceSettings
from semnmt_core.knowledge.table import SOURCES
from semnmt_core.section import Section
from semnmt_core.training.settings import TrainSettings


class _Settings(Section):
    data: DataSettings
    model: ModelSettings = ModelSettings()
    train: TrainSettings = TrainSettings()
    decode: DecodeSettings = DecodeSettings()

    def knowledge(self) -> dict[str, SourceSettings]:
        """The sections of the knowledge sources that are on."""
        return {name: section for name in SOURCES if (section := getattr(self, name)).enabled}

    def knowledge_beyond(self, other: "_Settings") -> list[str]:
        """The sources that have annotations to shuffle here, and are off or set otherwise in `other`."""
        return [name for name, own in self.knowledge().items() if own.can_shuffle and own != getattr(other, name)]

    @model_validator(mode="after")
    def _sources_agree(self) -> Self:
        for section in self.knowledge().values():
            section.check(self)
        return self


if TYPE_CHECKING:
    Settings = _Settings
else:
    _sections: dict[str, Any] = {name: (entry.settings, entry.settings()) for name, entry in SOURCES.items()}
    Settings = create_model("Settings", __base__=_Settings, __module__=__name__, **_sections)
