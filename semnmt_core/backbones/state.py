"""What a decoder carries from one step to the next."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import torch
from torch import Tensor


@dataclass(frozen=True)
class Memory:
    """Something to attend to: `states` [B, M, W], `mask` [B, M] (true where real) and a `summary` [B, W]."""

    states: Tensor
    mask: Tensor
    summary: Tensor | None = None


SOURCE = "source"
"""The name of the encoder's own memory."""


@dataclass
class State:
    """The memories of a batch, and each module's cache, keyed by the module.

    A full pass is one call on a fresh state; step-by-step decoding is many calls on the same state. Modules read
    `memories` on the first call only. A sentence's hypotheses are adjacent rows, and share its `per_sentence` entries,
    so a beam never copies a memory.
    """

    memories: dict[str, Memory]
    step: int = 0
    per_sentence: dict[Hashable, tuple[Tensor, ...]] = field(default_factory=dict)
    per_hypothesis: dict[Hashable, tuple[Tensor, ...]] = field(default_factory=dict)

    def extend(self, owner: Hashable, x: Tensor, keep: int | None = None, dim: int = 1) -> Tensor:
        """`x` after the steps that `owner` gave before, along `dim`. The last `keep` steps are remembered."""
        if owner in self.per_hypothesis:
            x = torch.cat([*self.per_hypothesis[owner], x], dim)
        forgotten = 0 if keep is None else max(x.size(dim) - keep, 0)
        self.per_hypothesis[owner] = (x.narrow(dim, forgotten, x.size(dim) - forgotten),)
        return x

    def select(self, hypotheses: Tensor, sentences: Tensor | None = None) -> None:
        """Continue with these rows of hypotheses and, if some have finished, these sentences."""
        for cache, rows in ((self.per_hypothesis, hypotheses), (self.per_sentence, sentences)):
            if rows is not None:
                for owner, tensors in cache.items():
                    cache[owner] = tuple(tensor.index_select(0, rows) for tensor in tensors)
