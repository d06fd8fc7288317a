"""LightConv (Wu et al. 2019): a Transformer with lightweight convolutions in place of self-attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from semnmt_core.backbones.layers import linear, product
from semnmt_core.backbones.settings import ModelSettings
from semnmt_core.backbones.state import State
from semnmt_core.backbones.transformer import Transformer

KERNELS = (3, 7, 15, 31)


class LightweightConvolution(nn.Module):
    """A gated projection, a depthwise convolution with one softmax-normalised kernel a head, and a projection.

    The convolution (Nguyen et al. 2021, eq. 8) is a product with a band matrix, which is faster at sentence lengths.
    """

    def __init__(self, width: int, heads: int, kernel: int) -> None:
        super().__init__()
        self.gated = linear(width, 2 * width)
        self.kernels = nn.Parameter(torch.randn(heads, 1, kernel))
        self.out = linear(width, width)

    def forward(self, x: Tensor, mask: Tensor | None, state: State) -> Tensor:
        """`x` [B, T, D]. In an encoder `mask` [B, T] is given and the kernel is centred; in a decoder it looks back."""
        heads, _, kernel = self.kernels.shape
        batch, length, _ = x.shape
        x = F.glu(self.gated(x))
        x, behind = (
            (state.extend(self, x, kernel - 1), kernel - 1) if mask is None else (x * mask[..., None], kernel // 2)
        )
        positions = torch.arange(x.size(1), device=x.device)
        taps = positions - positions[-length:, None] + behind
        band = F.pad(self.kernels.softmax(2), (1, 1))[:, 0].index_select(1, taps.clamp(-1, kernel).flatten() + 1)
        channels = x.unflatten(2, (heads, -1)).permute(2, 1, 0, 3).flatten(2)
        mixed = product(band.view(heads, length, -1), channels)
        return self.out(mixed.unflatten(2, (batch, -1)).permute(2, 1, 0, 3).flatten(2))


class LightConv(Transformer):
    @staticmethod
    def mixer(settings: ModelSettings, depth: int) -> nn.Module:
        return LightweightConvolution(settings.width, settings.heads, KERNELS[min(depth, len(KERNELS) - 1)])
