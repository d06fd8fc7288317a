"""The `factors` section."""

from typing import TYPE_CHECKING, Literal

from semnmt_core.corpus.languages import language_of
from semnmt_core.errors import SettingError
from semnmt_core.knowledge.settings import SourceSettings
from semnmt_core.section import NameOrLocation

if TYPE_CHECKING:
    from semnmt_core.settings import Settings


class FactorSettings(SourceSettings):
    segment: bool = False
    """Cut the source into the tagger's words, and join each word's syllables with underscores."""
    tags: Literal["none", "inline", "embedding"] = "none"
    """Write each source word's part of speech after it, as `học|VERB`, or add its embedding to the word's tokens."""
    parser: NameOrLocation | None = None
    """The spaCy model that finds words and tags where there is no `SPLIT.LANG.conllu`. If unset, underthesea for
    Vietnamese, and otherwise the language's small model."""
    morphemes: Literal["none", "kiwi", "utagger"] = "none"
    """Train on Korean targets as morphemes: from Kiwi, or from `SPLIT.ko.utagger`, which also has sense codes."""
    senses: bool = True
    """Keep UTagger's sense codes. If false, `배__02/NNG` is `배/NNG`."""

    @property
    def enabled(self) -> bool:
        return self.reads_source or self.morphemes != "none"

    @property
    def reads_source(self) -> bool:
        return self.segment or self.tags != "none"

    def check(self, settings: "Settings") -> None:
        if self.morphemes != "none" and language_of(settings.data.target) != "ko":
            raise SettingError("factors.morphemes", f"needs a Korean target, but data.target is {settings.data.target}")
