"""The Transformer (Vaswani et al. 2017), with normalisation before each block and no biases."""

from torch import Tensor, nn

from semnmt_core.backbones.attention import MultiHeadAttention, SelfAttention
from semnmt_core.backbones.backbone import Backbone
from semnmt_core.backbones.layers import Dropout, feed_forward, norm
from semnmt_core.backbones.memory import Fusion, Reader, Uses, in_decoder, in_encoder
from semnmt_core.backbones.settings import ModelSettings
from semnmt_core.backbones.state import SOURCE, State


class Layer(nn.Module):
    """What encoder and decoder layers have in common. `mixer` is the block that moves information along a sentence."""

    def __init__(self, settings: ModelSettings, mixer: nn.Module, uses: Uses) -> None:
        super().__init__()
        self.mixer_norm = norm(settings.width, settings.norm)
        self.mixer = mixer
        self.fusion = Fusion(settings.width, uses, MultiHeadAttention)
        self.feed_forward = feed_forward(settings)
        self.dropout = Dropout(settings.dropout)


class EncoderLayer(Layer):
    def forward(self, x: Tensor, mask: Tensor, state: State) -> Tensor:
        query = self.mixer_norm(x)
        x = x + self.dropout(self.fusion(self.mixer(query, mask, state), query, state))
        return x + self.dropout(self.feed_forward(x))


class DecoderLayer(Layer):
    def __init__(self, settings: ModelSettings, mixer: nn.Module, uses: Uses) -> None:
        super().__init__(settings, mixer, uses)
        self.source_norm = norm(settings.width, settings.norm)
        attention = MultiHeadAttention(settings.width, settings.width, settings.heads, settings.attention_dropout)
        self.source = Reader(SOURCE, attention)

    def forward(self, y: Tensor, state: State) -> Tensor:
        y = y + self.dropout(self.mixer(self.mixer_norm(y), None, state))
        query = self.source_norm(y)
        y = y + self.dropout(self.fusion(self.source(query, state), query, state))
        return y + self.dropout(self.feed_forward(y))


class Transformer(Backbone):
    def __init__(self, settings: ModelSettings, uses: Uses) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(
            EncoderLayer(settings, self.mixer(settings, depth), in_encoder(uses)) for depth in range(settings.layers)
        )
        self.decoder = nn.ModuleList(
            DecoderLayer(settings, self.mixer(settings, depth), in_decoder(uses, depth + 1 == settings.decoder_depth))
            for depth in range(settings.decoder_depth)
        )
        self.encoder_norm = norm(settings.width, settings.norm)
        self.decoder_norm = norm(settings.width, settings.norm)
        # The input embedding reaches the tied output layer along the residual path, so with equal gains a new model
        # predicts the token that it was just given, and spends hundreds of updates unlearning that.
        self.decoder_norm.weight.data[::2] *= -1

    @staticmethod
    def mixer(settings: ModelSettings, depth: int) -> nn.Module:
        return SelfAttention(settings.width, settings.heads, settings.attention_dropout)

    def encode(self, x: Tensor, mask: Tensor, state: State) -> Tensor:
        for layer in self.encoder:
            x = layer(x, mask, state)
        return self.encoder_norm(x)

    def decode(self, y: Tensor, state: State) -> Tensor:
        for layer in self.decoder:
            y = layer(y, state)
        return self.decoder_norm(y)
