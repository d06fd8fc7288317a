"""The kinds of attention, each split into the work done once for a memory and the work done for each query."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from semnmt_core.backbones.layers import linear
from semnmt_core.backbones.state import State


class Attention(nn.Module):
    """`forward(query [B, T, D], keys, values, bias [B, 1, M])` gives [B, T, D]. The bias is -inf on padding."""

    def project(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The keys and values, each [B, ...], of `states` [B, M, W]."""
        raise NotImplementedError


class MultiHeadAttention(Attention):
    """Scaled dot products in several heads (Nguyen et al. 2021, eq. 10)."""

    def __init__(self, width: int, memory_width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = linear(width, width)
        self.key_value = linear(memory_width, 2 * width)
        self.out = linear(width, width)

    def project(self, states: Tensor) -> tuple[Tensor, Tensor]:
        keys, values = self.key_value(states).unflatten(2, (2, self.heads, -1)).unbind(2)
        return keys, values

    def forward(self, query: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        return self.out(attend(self.query(query).unflatten(2, (self.heads, -1)), keys, values, bias))


class AdditiveAttention(Attention):
    """A feed-forward network scores each position (Nguyen et al. 2021, eq. 4 and 16). It has no heads."""

    def __init__(self, width: int, memory_width: int, heads: int) -> None:
        super().__init__()
        self.query = linear(width, width)
        self.key_value = linear(memory_width, 2 * width)
        self.score = nn.Parameter(torch.randn(width) * width**-0.5)

    def project(self, states: Tensor) -> tuple[Tensor, Tensor]:
        keys, values = self.key_value(states).chunk(2, dim=2)
        return keys.contiguous(), values.contiguous()

    def forward(self, query: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        hidden = (self.query(query)[:, :, None] + keys[:, None]).tanh_()
        return (F.linear(hidden, self.score[None]).squeeze(3) + bias).softmax(2) @ values


class LuongAttention(Attention):
    """Global attention with the "general" score, query · W state (Luong et al. 2015). It has no heads."""

    def __init__(self, width: int, memory_width: int, heads: int) -> None:
        super().__init__()
        self.key = linear(memory_width, width)
        self.value = nn.Identity() if memory_width == width else linear(memory_width, width)

    def project(self, states: Tensor) -> tuple[Tensor, Tensor]:
        return self.key(states), self.value(states)

    def forward(self, query: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        return dot_attention(query, keys, values, bias)


class SelfAttention(nn.Module):
    """Multi-head attention of `x` [B, T, D] over itself; in a decoder, over the steps so far."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = linear(width, 3 * width)
        self.out = linear(width, width)

    def forward(self, x: Tensor, mask: Tensor | None, state: State) -> Tensor:
        """`mask` [B, T] marks the real tokens in an encoder, and is None in a decoder."""
        query, keys, values = self.query_key_value(x).unflatten(2, (3, self.heads, -1)).unbind(2)
        if mask is not None:
            return self.out(attend(query, keys, values, padding_bias(mask, query.dtype)))
        keys, values = state.extend((self, "keys"), keys), state.extend((self, "values"), values)
        return self.out(attend(query, keys, values, causal=state.step == 0))


def padding_bias(mask: Tensor, dtype: torch.dtype) -> Tensor:
    """[B, 1, M]: 0 where `mask` [B, M] is true, and -inf elsewhere."""
    return mask[:, None].to(dtype).log()


def dot_attention(query: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """One head: `query` [B, T, D] over `keys` and `values` [B, M, D]."""
    return torch.baddbmm(bias, query, keys.mT, alpha=query.size(2) ** -0.5).softmax(2) @ values


def attend(query: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None, causal: bool = False) -> Tensor:
    """Fused attention of `query` [B, T, H, C] over `keys` and `values` [B, M, H, C]; gives [B, T, H * C]."""
    heads_first = (tensor.transpose(1, 2) for tensor in (query, keys, values))
    mask = None if bias is None else bias[:, None]
    return F.scaled_dot_product_attention(*heads_first, attn_mask=mask, is_causal=causal).transpose(1, 2).flatten(2)
