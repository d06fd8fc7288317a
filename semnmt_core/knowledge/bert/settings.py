"""The `bert` section."""

from pydantic import Field

from semnmt_core.corpus.languages import language_of
from semnmt_core.knowledge.settings import SourceSettings
from semnmt_core.section import Location, NameOrLocation

_MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
_MONOLINGUAL = {"vi": "vinai/phobert-base", "en": "google-bert/bert-base-cased"}


class BertSettings(SourceSettings):
    model: NameOrLocation = Field("none", min_length=1)
    """A Hugging Face encoder's name or folder. `auto` is PhoBERT for a Vietnamese source, BERT for English, and
    otherwise multilingual BERT."""
    drop_net: float = Field(0.25, ge=0, le=0.5)
    """The chance that a layer trains on its own attention alone, and also the chance that it trains on BERT's alone."""
    warm_start: Location | None = None
    """The folder of a trained model without BERT, whose weights to start from. With `model: none`, it trains on."""
    disk_gb: float = Field(20, ge=0)
    """The most disk space for one corpus's states. A split that does not fit is encoded anew for each batch."""

    @property
    def can_shuffle(self) -> bool:
        return self.fused

    @property
    def enabled(self) -> bool:
        return self.fused or self.warm_start is not None

    @property
    def fused(self) -> bool:
        return self.model != "none"

    def model_for(self, language: str) -> str:
        return _MONOLINGUAL.get(language_of(language), _MULTILINGUAL) if self.model == "auto" else self.model
