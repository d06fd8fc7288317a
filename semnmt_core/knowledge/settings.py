"""What the settings of all knowledge sources share."""

from typing import TYPE_CHECKING

from semnmt_core.section import Section

if TYPE_CHECKING:
    from semnmt_core.settings import Settings


class SourceSettings(Section):
    """A source's section. With every default the source is off. Its module must not import torch."""

    shuffle: bool = False
    """A control: keep the model, but deal the annotations to the wrong sentences."""

    @property
    def enabled(self) -> bool:
        raise NotImplementedError

    @property
    def can_shuffle(self) -> bool:
        """Whether `shuffle` changes anything. Where it does not, a shuffled control would be the same model."""
        return self.enabled

    def check(self, settings: "Settings") -> None:
        """Raise `SettingError` if this section, when enabled, conflicts with another."""
