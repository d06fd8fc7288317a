"""ConvS2S (Gehring et al. 2017), with layer normalisation in place of weight normalisation and rescaled sums."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from semnmt_core.backbones.attention import Attention, LuongAttention, dot_attention
from semnmt_core.backbones.backbone import Backbone
from semnmt_core.backbones.layers import Dropout, for_products, linear, norm
from semnmt_core.backbones.memory import Fusion, Reader, Uses, in_decoder, in_encoder
from semnmt_core.backbones.settings import ModelSettings
from semnmt_core.backbones.state import SOURCE, State


class MultiStepAttention(Attention):
    """Keys are the encoder's outputs, and values those plus its inputs. The memory holds both, side by side."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.out = linear(width, width)

    def project(self, states: Tensor) -> tuple[Tensor, Tensor]:
        keys, values = states.chunk(2, dim=2)
        return for_products(keys), for_products(values)

    def forward(self, query: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        return self.out(dot_attention(query, keys, values, bias))


class Block(nn.Module):
    """A convolution and a gated linear unit (Nguyen et al. 2021, eq. 6 and 7)."""

    def __init__(self, settings: ModelSettings, uses: Uses) -> None:
        super().__init__()
        self.kernel = settings.kernel
        self.norm = norm(settings.width, settings.norm)
        self.convolution = nn.Linear(settings.kernel * settings.width, 2 * settings.width)
        self.fusion = Fusion(settings.width, uses, LuongAttention)
        self.dropout = Dropout(settings.dropout)

    def convolve(self, x: Tensor, length: int, ahead: int) -> Tensor:
        """The last `length` outputs over `x` [B, T, D], each seeing `ahead` later positions, as one matrix product."""
        x = F.pad(x, (0, 0, self.kernel - 1 - ahead + length - x.size(1), ahead))
        return F.glu(self.convolution(torch.cat([x[:, tap : tap + length] for tap in range(self.kernel)], dim=2)))


class EncoderBlock(Block):
    def forward(self, x: Tensor, mask: Tensor, state: State) -> Tensor:
        query = self.norm(x)
        own = self.convolve(query * mask[..., None], x.size(1), ahead=self.kernel // 2)
        return x + self.dropout(self.fusion(own, query, state))


class DecoderBlock(Block):
    def __init__(self, settings: ModelSettings, uses: Uses) -> None:
        super().__init__(settings, uses)
        self.query = nn.Sequential(norm(settings.width, settings.norm), linear(settings.width, settings.width))
        self.source = Reader(SOURCE, MultiStepAttention(settings.width))

    def forward(self, y: Tensor, embedded: Tensor, state: State) -> Tensor:
        y = y + self.dropout(self.convolve(state.extend(self, self.norm(y), self.kernel - 1), y.size(1), ahead=0))
        query = (self.query(y) + embedded) * 0.5**0.5
        return y + self.dropout(self.fusion(self.source(query, state), query, state))


class ConvS2S(Backbone):
    def __init__(self, settings: ModelSettings, uses: Uses) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(EncoderBlock(settings, in_encoder(uses)) for _ in range(settings.layers))
        self.decoder = nn.ModuleList(
            DecoderBlock(settings, in_decoder(uses, depth + 1 == settings.decoder_depth))
            for depth in range(settings.decoder_depth)
        )
        # The projections keep the tied output layer from reading each input embedding straight back.
        self.encoder_out = nn.Sequential(linear(settings.width, settings.width), norm(settings.width, settings.norm))
        self.decoder_out = nn.Sequential(linear(settings.width, settings.width), norm(settings.width, settings.norm))

    def encode(self, x: Tensor, mask: Tensor, state: State) -> Tensor:
        embedded = x
        for block in self.encoder:
            x = block(x, mask, state)
        x = self.encoder_out(x)
        return torch.cat([x, (x + embedded) * 0.5**0.5], dim=2)

    def decode(self, y: Tensor, state: State) -> Tensor:
        embedded = y
        for block in self.decoder:
            y = block(y, embedded, state)
        return self.decoder_out(y)
