"""The kinds of attention, each split into the work done once for a memory and the work done for each query."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from semnmt_core.backbones.layers import Dropout, for_products, linear, product
from semnmt_core.backbones.state import State
from semnmt_core.hardware import no_autocast

# At sentence lengths two batched products beat the CPU's fused kernel.
_LONGEST_UNFUSED = 256
# A CPU's softmax is several times slower over fewer values than this.
_VECTOR = 16


class Attention(nn.Module):
    """`forward(query [B, T, D], keys, values, bias [B, 1, M])` gives [B, T, D]. The bias is -inf on padding."""

    def project(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The keys and values, each [B, ...], of `states` [B, M, W]."""
        raise NotImplementedError


class MultiHeadAttention(Attention):
    """Scaled dot products in several heads (Nguyen et al. 2021, eq. 10)."""

    def __init__(self, width: int, memory_width: int, heads: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.heads = heads
        self.dropout = Dropout(dropout)
        self.query = linear(width, width)
        self.key_value = linear(memory_width, 2 * width)
        self.out = linear(width, width)

    def project(self, states: Tensor) -> tuple[Tensor, Tensor]:
        keys, values = split_heads(self.key_value(states), 2, self.heads)
        return keys, values

    def forward(self, query: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        (query,) = split_heads(self.query(query), 1, self.heads)
        return self.out(attend(query, keys, values, bias[:, None], self.dropout))


class AdditiveAttention(Attention):
    """A feed-forward network scores each position (Nguyen et al. 2021, eq. 4 and 16). It has no heads."""

    def __init__(self, width: int, memory_width: int, heads: int) -> None:
        super().__init__()
        self.query = linear(width, width)
        self.key_value = linear(memory_width, 2 * width)
        self.score = nn.Parameter(torch.randn(width) * width**-0.5)

    def project(self, states: Tensor) -> tuple[Tensor, Tensor]:
        keys, values = self.key_value(states).chunk(2, dim=2)
        return for_products(2 * keys), for_products(values)

    def forward(self, query: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        # tanh(x) is 2 sigmoid(2x) - 1, which a CPU computes sooner, and the softmax ignores the constant.
        doubled = (2 * self.query(query)).to(keys.dtype)
        hidden = (doubled[:, :, None] + keys[:, None]).sigmoid_()
        return product(_softmax(torch.add(bias, product(hidden, self.score), alpha=2)), values)


class LuongAttention(Attention):
    """Global attention with the "general" score, query · W state (Luong et al. 2015). It has no heads."""

    def __init__(self, width: int, memory_width: int, heads: int) -> None:
        super().__init__()
        self.key = linear(memory_width, width)
        self.value = nn.Identity() if memory_width == width else linear(memory_width, width)

    def project(self, states: Tensor) -> tuple[Tensor, Tensor]:
        return for_products(self.key(states)), for_products(self.value(states))

    def forward(self, query: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        return dot_attention(query, keys, values, bias)


class SelfAttention(nn.Module):
    """Multi-head attention of `x` [B, T, D] over itself; in a decoder, over the steps so far."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.dropout = Dropout(dropout)
        self.query_key_value = linear(width, 3 * width)
        self.out = linear(width, width)

    def forward(self, x: Tensor, mask: Tensor | None, state: State) -> Tensor:
        """`mask` [B, T] marks the real tokens in an encoder, and is None in a decoder."""
        query, keys, values = split_heads(self.query_key_value(x), 3, self.heads)
        if mask is not None:
            return self.out(attend(query, keys, values, padding_bias(mask, query.dtype)[:, None], self.dropout))
        keys, values = state.extend((self, "keys"), keys, dim=2), state.extend((self, "values"), values, dim=2)
        return self.out(attend(query, keys, values, None, self.dropout))


def split_heads(x: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """`x` [B, T, parts * H * C] as `parts` tensors [B, H, T, C]."""
    return for_products(x.unflatten(2, (parts, heads, -1)).permute(2, 0, 3, 1, 4)).unbind(0)


def padding_bias(mask: Tensor, dtype: torch.dtype) -> Tensor:
    """[B, 1, M]: 0 where `mask` [B, M] is true, and -inf elsewhere."""
    return mask[:, None].to(dtype).log()


def dot_attention(query: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """`query` [..., T, C] over `keys` and `values` [..., M, C]."""
    return product(_weights(query, keys, bias), values)


def _weights(query: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
    return _softmax(torch.add(bias, product(query, keys.mT), alpha=query.size(-1) ** -0.5))


def _softmax(scores: Tensor) -> Tensor:
    width = scores.size(-1)
    if scores.is_cpu and width < _VECTOR:
        return F.pad(scores, (0, _VECTOR - width), value=-torch.inf).softmax(-1)[..., :width]
    return scores.softmax(-1)


def attend(query: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None, dropout: Dropout) -> Tensor:
    """`query` [B, H, T, C] over `keys` and `values` [B, H, M, C] gives [B, T, H * C].

    With no `bias` it is causal: the queries are either all of the positions or the last.
    """
    length = query.size(2)
    if query.is_cpu and length <= _LONGEST_UNFUSED:
        if bias is None:
            bias = query.new_full((length, length), -torch.inf).triu_(1)
        mixed = product(dropout(_weights(query, keys, bias)), values)
    else:
        with no_autocast(query.device):
            causal = bias is None and length > 1
            mixed = F.scaled_dot_product_attention(query, keys, values, bias, dropout.rate, is_causal=causal)
    return mixed.transpose(1, 2).flatten(2)
