"""The `data` section."""

from typing import Literal

from pydantic import Field

from semnmt_core.section import DEMO, Location, Section


class DataSettings(Section):
    dir: Location = DEMO
    """The folder that holds `SPLIT.LANG` files, or `demo` for the built-in synthetic corpus."""
    source: str
    """The source language's code."""
    target: str
    """The target language's code."""
    vocabulary: Literal["bpe", "unigram", "word"] = "bpe"
    """How text is cut into tokens. Both languages share one vocabulary. Only `word` has unknown tokens."""
    vocab_size: int = Field(8000, ge=8, le=1_000_000)
    """The most entries in the vocabulary. A small corpus may fill fewer."""
