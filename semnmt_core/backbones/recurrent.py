"""Recurrent encoders and attentive decoders with input feeding. Layers after the first are residual."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from semnmt_core.backbones.attention import AdditiveAttention, Attention, LuongAttention
from semnmt_core.backbones.backbone import Backbone
from semnmt_core.backbones.layers import Dropout, linear, norm
from semnmt_core.backbones.memory import Fusion, Reader, Uses, in_encoder
from semnmt_core.backbones.settings import ModelSettings
from semnmt_core.backbones.state import SOURCE, State
from semnmt_core.hardware import recurrent_precision


class EncoderLayer(nn.Module):
    """One or two directions, concatenated (Nguyen et al. 2021, eq. 1 and 2)."""

    def __init__(self, width: int, rnn: type[nn.LSTM | nn.GRU], directions: int) -> None:
        super().__init__()
        self.directions = nn.ModuleList(rnn(width, width // directions, batch_first=True) for _ in range(directions))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        # Rows are reversed in place, not packed: packed sequences miss the fused CPU kernel.
        ahead = _read(self.directions[0], x)
        if len(self.directions) == 1:
            return ahead
        mirror = (mask.sum(1, keepdim=True) - 1 - torch.arange(x.size(1), device=x.device)) % x.size(1)
        places = mirror[..., None].expand_as(x)
        behind = _read(self.directions[1], x.gather(1, places))
        return torch.cat([ahead, behind.gather(1, places[..., : behind.size(2)])], dim=2)


def _read(rnn: Any, x: Tensor) -> Tensor:
    with recurrent_precision(rnn, x.device):
        return rnn(x.float())[0].float()


class Lstm(Backbone):
    """A left-to-right LSTM encoder, and the decoder of Nguyen et al. 2021, eq. 3, 4 and 17."""

    needs_positions = False
    rnn: ClassVar[type[nn.LSTM | nn.GRU]] = nn.LSTM
    cell: ClassVar[type[nn.LSTMCell | nn.GRUCell]] = nn.LSTMCell
    attention: ClassVar[type[Attention]] = AdditiveAttention
    directions: ClassVar[int] = 1

    def __init__(self, settings: ModelSettings, uses: Uses) -> None:
        super().__init__()
        width = settings.width
        self.encoder = nn.ModuleList(EncoderLayer(width, self.rnn, self.directions) for _ in range(settings.layers))
        # Additive attention between two whole sequences would hold a [B, S, M, D] tensor.
        self.encoder_fusion = nn.ModuleList(Fusion(width, in_encoder(uses), LuongAttention) for _ in self.encoder)
        self.encoder_norm = norm(width, settings.norm)
        self.bridge = linear(width, width)
        self.cells = nn.ModuleList(
            self.cell(width if depth else 2 * width, width) for depth in range(settings.decoder_depth)
        )
        self.source = Reader(SOURCE, self.attention(width, width, 1))
        self.fusion = Fusion(width, uses, self.attention)
        self.out = self.output_layer(width)
        self.decoder_norm = norm(width, settings.norm)
        self.dropout = Dropout(settings.dropout)

    def encode(self, x: Tensor, mask: Tensor, state: State) -> Tensor:
        for depth, (layer, fusion) in enumerate(zip(self.encoder, self.encoder_fusion, strict=True)):
            out = self.dropout(fusion(layer(x, mask), x, state))
            x = x + out if depth else out
        return self.encoder_norm(x)

    def decode(self, y: Tensor, state: State) -> Tensor:
        if state.step == 0:
            self._start(state)
        (fed,) = state.per_hypothesis[self]
        tops, feeds = [], []
        for embedded in y.unbind(1):
            top = torch.cat([embedded, fed], dim=1)
            for depth, cell in enumerate(self.cells):
                hidden = self._advance(cell, top, state)
                top = top + self.dropout(hidden) if depth else hidden
            query = top[:, None]
            fed = self.feed(top, self.fusion(self.source(query, state), query, state).squeeze(1))
            tops.append(top)
            feeds.append(fed)
        state.per_hypothesis[self] = (fed,)
        return self.decoder_norm(self.read_out(y, torch.stack(tops, dim=1), torch.stack(feeds, dim=1)))

    def _start(self, state: State) -> None:
        """Every layer starts from a projection of the encoder's mean state."""
        source = state.memories[SOURCE]
        mean = (source.states * source.mask[..., None]).sum(1) / source.mask.sum(1, keepdim=True)
        hidden = self.bridge(mean).tanh().to(mean.dtype)
        state.per_hypothesis[self] = (torch.zeros_like(hidden),)
        for cell in self.cells:
            state.per_hypothesis[cell] = (hidden, hidden) if isinstance(cell, nn.LSTMCell) else (hidden,)

    @staticmethod
    def _advance(cell: nn.Module, x: Tensor, state: State) -> Tensor:
        carried = state.per_hypothesis[cell]
        state.per_hypothesis[cell] = cell(x, carried) if isinstance(cell, nn.LSTMCell) else (cell(x, *carried),)
        return state.per_hypothesis[cell][0]

    @staticmethod
    def output_layer(width: int) -> nn.Module:
        return linear(3 * width, width)

    def feed(self, top: Tensor, context: Tensor) -> Tensor:
        """What the next step reads beside its embedding, [N, D]."""
        return context

    def read_out(self, y: Tensor, tops: Tensor, feeds: Tensor) -> Tensor:
        return self.out(self.dropout(torch.cat([tops, y, feeds], dim=2)))


class BiLstm(Lstm):
    directions = 2


class Gru(Lstm):
    """GRUs with Luong's global attention: tanh(W [context; state]) is both the output and the next step's input."""

    rnn = nn.GRU
    cell = nn.GRUCell
    attention = LuongAttention

    @staticmethod
    def output_layer(width: int) -> nn.Module:
        return linear(2 * width, width)

    def feed(self, top: Tensor, context: Tensor) -> Tensor:
        return self.out(torch.cat([context, top], dim=1)).tanh()

    def read_out(self, y: Tensor, tops: Tensor, feeds: Tensor) -> Tensor:
        return self.dropout(feeds)
