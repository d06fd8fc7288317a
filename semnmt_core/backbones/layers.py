"""Small parts that several backbones use."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from semnmt_core.backbones.settings import ModelSettings
from semnmt_core.hardware import plain_product


class Dropout(nn.Module):
    """Dropout whose CPU masks are raw random bytes: eight values a draw, where torch's spends a draw on each."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.threshold = round(rate * 256)

    @property
    def rate(self) -> float:
        """The share of values that it drops now."""
        return self.threshold / 256 if self.training else 0.0

    def forward(self, x: Tensor) -> Tensor:
        if not self.rate:
            return x
        if not x.is_cpu or torch.compiler.is_compiling():
            return F.dropout(x, self.rate)
        draws = torch.empty(math.ceil(x.numel() / 8), dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.uint8)[: x.numel()].ge_(self.threshold).view(x.shape)
        return x * kept.to(x.dtype).mul_(256 / (256 - self.threshold))


class Embedding(nn.Embedding):
    """Small weights, which Adam moves quickly and an output layer can share, scaled to unit variance when read."""

    def __init__(self, count: int, width: int, unit_length: bool = False) -> None:
        super().__init__(count, width)
        self.unit_length = unit_length

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=self.embedding_dim**-0.5)

    def forward(self, input: Tensor) -> Tensor:
        return self._fixed(super().forward(input)) * self.embedding_dim**0.5

    def table(self) -> Tensor:
        """Every embedding [V, D], unscaled, as an output layer reads them."""
        return self._fixed(self.weight)

    def _fixed(self, vectors: Tensor) -> Tensor:
        return vectors * _inverse_length(vectors) if self.unit_length else vectors


class ScaleNorm(nn.Module):
    """g x / |x| with one learnt g, which starts at the square root of the width (Nguyen and Salazar 2019, eq. 5)."""

    weight: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        # Learnt as a multiple of its start, so that it moves as fast as LayerNorm's gains do.
        self.gain = nn.Parameter(torch.ones(1))
        self.register_buffer("weight", torch.full((width,), width**0.5))

    def forward(self, x: Tensor) -> Tensor:
        x = x.float()
        return x * (self.gain * _inverse_length(x)) * self.weight


def _inverse_length(x: Tensor) -> Tensor:
    return torch.linalg.vector_norm(x, dim=-1, keepdim=True).clamp_min(1e-5).reciprocal()


def for_products(x: Tensor) -> Tensor:
    """`x`, laid out for `product`, so that what is used many times is converted once."""
    return x.to(torch.float32, memory_format=torch.contiguous_format).contiguous() if x.is_cpu else x


def product(a: Tensor, b: Tensor) -> Tensor:
    """A batch of small matrix products, whose shapes follow the lengths of sentences."""
    return plain_product(a, b) if a.is_cpu and not torch.compiler.is_compiling() else a @ b


def linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, bias=False)


def norm(width: int, kind: str = "layer") -> nn.LayerNorm | ScaleNorm:
    return ScaleNorm(width) if kind == "scale" else nn.LayerNorm(width, bias=False)


def feed_forward(settings: ModelSettings) -> nn.Sequential:
    width, inner = settings.width, settings.ffn
    activation = nn.Sequential(nn.ReLU(), Dropout(settings.activation_dropout))
    return nn.Sequential(norm(width, settings.norm), linear(width, inner), activation, linear(inner, width))


def sinusoids(start: int, length: int, width: int, device: torch.device) -> Tensor:
    """The position vectors [length, width] of Vaswani et al. 2017, from position `start`."""
    rates = 10000 ** (torch.arange(0, width, 2, device=device) / -width)
    angles = torch.arange(start, start + length, device=device)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=1)
