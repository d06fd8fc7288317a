"""The radical-enhanced embedding of Tan and Wang, section 3.5."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from semnmt_core.backbones.layers import Embedding, linear
from semnmt_core.corpus.batches import Features
from semnmt_core.knowledge.concatenation import Concatenation
from semnmt_core.knowledge.module import SourceModule


class RadicalsModule(SourceModule):
    """W [w; z; r] (eq. 7), where z and r are the sums of a token's characters and radicals (eq. 5 and 6).

    For each part in `sizes`, the feature of its name lists the symbols of a whole batch, and `NAME_starts` [B * S]
    says where each token's begin.
    """

    def __init__(self, sizes: Mapping[str, int], word: bool, part_width: int, width: int) -> None:
        super().__init__()
        self.word = word
        self.parts = nn.ModuleDict({part: Embedding(size, part_width) for part, size in sizes.items()})
        self.scale = part_width**0.5
        added = part_width * len(sizes)
        self.join = Concatenation(width, added) if word else linear(added, width)

    def embed_source(self, x: Tensor, mask: Tensor, features: Features) -> Tensor:
        sums = [
            F.embedding_bag(features[part], table.get_parameter("weight"), features[f"{part}_starts"], mode="sum")
            for part, table in self.parts.items()
        ]
        parts = torch.cat(sums, dim=1).unflatten(0, mask.shape) * self.scale
        return self.join(x, parts) if self.word else self.join(parts).to(x.dtype)
