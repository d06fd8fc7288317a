"""The `model` section."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from semnmt_core.errors import SettingError
from semnmt_core.section import Section


class ModelSettings(Section):
    backbone: Literal["lstm", "bilstm", "gru", "convs2s", "lightconv", "transformer"] = "transformer"
    """The architecture of the encoder and the decoder."""
    width: int = Field(128, ge=2, le=8192, multiple_of=2)
    """The size of embeddings and hidden states."""
    layers: int = Field(2, ge=1, le=100)
    """The encoder's depth, and the decoder's unless `decoder_layers` is set."""
    decoder_layers: int | None = Field(None, ge=1, le=100)
    """The decoder's depth."""
    ffn: int = Field(256, ge=1, le=65536)
    """The inner size of feed-forward blocks (lightconv, transformer)."""
    heads: PositiveInt = 4
    """Attention and convolution heads (lightconv, transformer). Must divide `width`."""
    kernel: int = Field(3, ge=1, le=127)
    """The kernel size of convs2s. Those of lightconv are 3, 7, 15 and then 31."""
    dropout: float = Field(0.1, ge=0, le=0.95)
    """The dropout rate of embeddings and of each block's output, rounded to a multiple of 1/256."""
    attention_dropout: float = Field(0.0, ge=0, le=0.95)
    """The dropout rate of attention weights over the two sentences (lightconv, transformer)."""
    activation_dropout: float = Field(0.0, ge=0, le=0.95)
    """The dropout rate inside feed-forward blocks (lightconv, transformer)."""
    word_dropout: float = Field(0.0, ge=0, le=0.95)
    """The chance, in training, that a token that the encoder or the decoder reads is replaced by the unknown one."""
    norm: Literal["layer", "scale"] = "layer"
    """`scale` is ScaleNorm: each vector is brought to one learnt length."""
    fix_norm: bool = False
    """FixNorm: every embedding has unit length, at the inputs and in the output layer."""

    @property
    def decoder_depth(self) -> int:
        return self.decoder_layers or self.layers

    @property
    def multi_head(self) -> bool:
        return self.backbone in ("lightconv", "transformer")

    def check_heads(self, key: str, heads: int) -> None:
        """Refuse a head count, set by `key`, that this model's attention cannot have."""
        if self.multi_head and self.width % heads:
            raise SettingError(key, f"{heads} does not divide model.width ({self.width})")

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        self.check_heads("model.heads", self.heads)
        return self
