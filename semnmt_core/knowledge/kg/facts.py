"""True triples, and false ones to set against them."""

import numpy as np
import torch
from torch import Tensor, nn


class Facts(nn.Module):
    """Holds sorted, distinct `triples` [T, 3] on the model's device, but not among its weights."""

    triples: Tensor
    keys: Tensor
    candidates: Tensor
    head_odds: Tensor

    def __init__(self, triples: np.ndarray, bernoulli: bool) -> None:
        super().__init__()
        self.entities, self.relations = int(triples[:, [0, 2]].max()) + 1, int(triples[:, 1].max()) + 1
        odds = np.ones(self.relations)
        if bernoulli:
            # tph / (tph + hpt): a relation with many tails a head mostly has its head replaced.
            pairs = (np.unique(triples[:, end] * self.relations + triples[:, 1]) for end in (0, 2))
            heads, tails = (np.bincount(distinct % self.relations) for distinct in pairs)
            odds = tails / (heads + tails)
        whole = torch.from_numpy(triples)
        buffers = {
            "triples": whole,
            "keys": self._keys(*whole.unbind(1)),
            "candidates": torch.from_numpy(np.flatnonzero(np.bincount(triples[:, [0, 2]].ravel()))),
            "head_odds": torch.from_numpy(odds).float(),
        }
        for name, value in buffers.items():
            self.register_buffer(name, value, persistent=False)

    def contrast(self, triples: Tensor) -> tuple[Tensor, Tensor]:
        """For `triples` [..., 3]: the head and tail of each and of its corruption (eq. 9), [..., 2, 2]; and whether
        the corruption is false, [...]."""
        heads, relations, tails = triples.unbind(-1)
        others = self.candidates[torch.randint_like(heads, len(self.candidates))]
        new_head = torch.rand(heads.shape, device=heads.device) < self.head_odds[relations]
        corrupt = others.where(new_head, heads), tails.where(new_head, others)
        keys = self._keys(corrupt[0], relations, corrupt[1])
        false = self.keys[torch.searchsorted(self.keys, keys).clamp_max(len(self.keys) - 1)] != keys
        return torch.stack([heads, tails, *corrupt], dim=-1).unflatten(-1, (2, 2)), false

    def _keys(self, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
        return (heads * self.relations + relations) * self.entities + tails


def margin_loss(scores: Tensor, false: Tensor, margin: float) -> Tensor:
    """Eq. 10 as a mean. `scores` [..., 2] are each triple's and its corruption's, which counts only where `false`."""
    return ((scores[..., 0] + margin - scores[..., 1]).relu() * false).sum() / false.sum().clamp_min(1)
