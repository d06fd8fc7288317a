"""Concatenating a source's vectors to embeddings, and projecting back to the model's width."""

import torch
from torch import Tensor, nn

from semnmt_core.backbones.layers import linear


class Concatenation(nn.Module):
    """W [first; others]. The block of W that reads `first` starts as the identity, so no embedding starts scrambled."""

    def __init__(self, width: int, others: int) -> None:
        super().__init__()
        self.projection = linear(width + others, width)
        nn.init.eye_(self.projection.weight[:, :width])

    def forward(self, first: Tensor, *others: Tensor) -> Tensor:
        """`first` [..., D] and `others`, which are together `others` wide, give [..., D]."""
        return self.projection(torch.cat([first, *others], dim=-1)).to(first.dtype)
