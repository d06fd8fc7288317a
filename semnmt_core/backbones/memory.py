"""The memory seam: how any layer of any backbone reads what knowledge sources hand over."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from semnmt_core.backbones.attention import Attention, padding_bias
from semnmt_core.backbones.layers import linear
from semnmt_core.backbones.state import State


@dataclass(frozen=True)
class MemoryUse:
    """Where a memory is attended, and how the result is merged with the layer's own."""

    width: int
    heads: int
    """Used by backbones whose attention has heads."""
    summary: bool = False
    """The memory has a summary vector, whose projection is added to each query."""
    encoder: bool = False
    """Attend in every encoder layer too."""
    decoder: Literal["every", "last"] = "every"
    """Which decoder layers attend. A recurrent decoder has one place for attention, so both are the same there."""
    merge: Literal["add", "average"] = "add"
    drop_net: float = 0.0
    """With `average`: the chance, in training, that each of the two branches is used alone."""


Uses = Mapping[str, MemoryUse]


def in_encoder(uses: Uses) -> Uses:
    return {name: use for name, use in uses.items() if use.encoder}


def in_decoder(uses: Uses, last: bool) -> Uses:
    return {name: use for name, use in uses.items() if last or use.decoder == "every"}


class Reader(nn.Module):
    """Attention over one named memory, whose keys and values are computed once for each sentence."""

    def __init__(self, name: str, attention: Attention, summary: nn.Module | None = None) -> None:
        super().__init__()
        self.name = name
        self.attention = attention
        self.summary = summary

    def forward(self, query: Tensor, state: State) -> Tensor:
        """`query` [N, T, D] gives [N, T, D]. A sentence's hypotheses attend as so many positions of one row."""
        if self not in state.per_sentence:
            memory = state.memories[self.name]
            keys, values = self.attention.project(memory.states)
            shift = () if self.summary is None else (self.summary(memory.summary)[:, None],)
            state.per_sentence[self] = (keys, values, padding_bias(memory.mask, keys.dtype), *shift)
        keys, values, bias, *shifts = state.per_sentence[self]
        grouped = sum(shifts, start=query.reshape(len(keys), -1, query.size(2)))
        return self.attention(grouped, keys, values, bias).reshape(query.shape)


class Fusion(nn.Module):
    """Merges attention over each memory in `uses` into a layer's own result.

    Adding separately projected contexts equals projecting their concatenation, as in Nguyen et al. 2021, eq. 17.
    Averaging with drop-net is that of Zhu et al. 2020.
    """

    def __init__(self, width: int, uses: Uses, attention: type[Attention]) -> None:
        super().__init__()
        # Averages come first, so that drop-net never drops another source's contribution.
        self.uses = dict(sorted(uses.items(), key=lambda item: item[1].merge == "add"))
        self.readers = nn.ModuleDict()
        for name, use in self.uses.items():
            summary = linear(use.width, width) if use.summary else None
            self.readers[name] = Reader(name, attention(width, use.width, use.heads), summary)

    def forward(self, own: Tensor, query: Tensor, state: State) -> Tensor:
        for name, use in self.uses.items():
            if use.merge == "add":
                own = own + self.readers[name](query, state)
            elif share := self._share(use, state):
                own = (1 - share) * own + share * self.readers[name](query, state)
        return own

    def _share(self, use: MemoryUse, state: State) -> float:
        """The memory's weight in the average. It is drawn once a pass, though a recurrent decoder asks every step."""
        if not self.training or not use.drop_net:
            return 0.5
        if (self, use) not in state.per_sentence:
            state.per_sentence[self, use] = (torch.rand(()),)
        draw = state.per_sentence[self, use][0].item()
        return 0.0 if draw < use.drop_net else 1.0 if draw > 1 - use.drop_net else 0.5
