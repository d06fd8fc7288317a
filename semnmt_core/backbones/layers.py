"""Small parts that several backbones use."""

import math
from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Dropout(nn.Module):
    """Dropout whose CPU masks are raw random bytes: eight values a draw, where torch's spends a draw on each."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.threshold = round(rate * 256)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.threshold:
            return x
        if x.device.type != "cpu":
            return F.dropout(x, self.threshold / 256)
        draws = torch.empty(math.ceil(x.numel() / 8), dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.uint8)[: x.numel()].ge_(self.threshold).view(x.shape)
        return x * kept.to(x.dtype).mul_(256 / (256 - self.threshold))


class Embedding(nn.Embedding):
    """Small weights, which Adam moves quickly and an output layer can share, scaled to unit variance when read."""

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=self.embedding_dim**-0.5)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input) * self.embedding_dim**0.5


def linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, bias=False)


def norm(width: int) -> nn.LayerNorm:
    return nn.LayerNorm(width, bias=False)


def feed_forward(width: int, inner: int) -> nn.Sequential:
    return nn.Sequential(norm(width), linear(width, inner), nn.ReLU(), linear(inner, width))


def sinusoids(start: int, length: int, width: int, device: torch.device) -> Tensor:
    """The position vectors [length, width] of Vaswani et al. 2017, from position `start`."""
    return _sinusoid_table(1 << (start + length).bit_length(), width, device)[start : start + length]


@lru_cache(maxsize=32)
def _sinusoid_table(length: int, width: int, device: torch.device) -> Tensor:
    angles = torch.arange(length)[:, None] * 10000 ** (-torch.arange(0, width, 2) / width)
    return torch.cat([angles.sin(), angles.cos()], dim=1).to(device)
