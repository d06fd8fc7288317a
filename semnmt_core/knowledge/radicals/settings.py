"""The `radicals` section."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field, PositiveInt

from semnmt_core.errors import SettingError
from semnmt_core.knowledge.settings import SourceSettings

if TYPE_CHECKING:
    from semnmt_core.settings import Settings


class RadicalsSettings(SourceSettings):
    word: bool = True
    """Keep the token's own embedding. If false, a source token is only its characters and radicals."""
    character: bool = False
    """Concatenate the sum of the embeddings of the token's characters."""
    radical: Literal["none", "dictionary", "components"] = "none"
    """Concatenate the sum of the embeddings of each character's Kangxi radical, or of all its components."""
    width: int | None = Field(None, ge=1, le=8192)
    """The size of character and radical embeddings. If unset, `model.width`."""
    min_count: PositiveInt = 2
    """Characters seen fewer times in training share one embedding, and so do radicals."""
    segmenter: Literal["none", "entropy"] = "none"
    """Cut the source's Chinese into words, which are learnt from the training text, before the vocabulary is."""
    max_length: int = Field(3, ge=1, le=8)
    """The most characters in a learnt word. With 1, every character is a word."""
    min_entropy: float = Field(0.5, ge=0)
    """The entropy, in nats, that a word's left neighbours and its right neighbours must each exceed."""
    min_frequency: float = Field(5e-5, ge=1e-7, le=1)
    """The occurrences for each character of training text that a word must exceed."""
    min_cohesion: float = Field(50.0, ge=0)
    """How many times likelier a word must be than any two halves of it meeting by chance."""

    @property
    def can_shuffle(self) -> bool:
        return self.has_parts

    @property
    def enabled(self) -> bool:
        return self.segmenter != "none" or self.has_parts or not self.word

    @property
    def has_parts(self) -> bool:
        return self.character or self.radical != "none"

    def check(self, settings: "Settings") -> None:
        if not self.word and not self.has_parts:
            raise SettingError("radicals.word", "is false, so set radicals.character or radicals.radical")
        if not self.word and settings.flat()["factors.tags"] == "embedding":
            raise SettingError("radicals.word", "is false, which would discard the embeddings of factors.tags")
