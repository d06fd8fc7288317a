"""The `syntax` section."""

from typing import Literal

from pydantic import Field

from semnmt_core.knowledge.settings import SourceSettings
from semnmt_core.section import NameOrLocation


class SyntaxSettings(SourceSettings):
    pretrain: Literal["none", "cbow", "dependency"] = "none"
    """Start the source's embeddings from CBOW vectors. `dependency` adds the closest words in the tree to each
    word's context."""
    lstm_positions: Literal["none", "source", "both"] = "none"
    """Concatenate a left-to-right LSTM's outputs to the embeddings, in place of sinusoids: in the encoder alone, or
    in the decoder too."""
    parser: NameOrLocation | None = None
    """The spaCy model, by name or folder, that parses the training text if there is no `train.LANG.conllu`.
    If unset, the source language's small model."""
    closest: int = Field(2, ge=1, le=32)
    """How many of the closest words in the tree join the context."""
    directed: bool = False
    """A word is close only to the words below it in the tree. If false, paths run both ways."""
    window: int = Field(2, ge=1, le=32)
    """How many tokens on each side are in the context."""
    epochs: int = Field(5, ge=1, le=1000)
    """CBOW's passes over the training text."""

    @property
    def can_shuffle(self) -> bool:
        return self.pretrain == "dependency"

    @property
    def enabled(self) -> bool:
        return self.pretrain != "none" or self.lstm_positions != "none"
