"""The half of a knowledge source that is part of the model: the input, memory and loss seams."""

from torch import Tensor, nn

from semnmt_core.backbones.memory import MemoryUse
from semnmt_core.backbones.state import Memory, State
from semnmt_core.corpus.batches import Features
from semnmt_core.corpus.subwords import Side


class SourceModule(nn.Module):
    """Override the seams that the source uses. `features` is what its `Source.collate` made for the batch."""

    memory_use: MemoryUse | None = None
    """Set this to have `memory` attended."""
    positions: frozenset[Side] = frozenset()
    """The sides on which this module supplies positions, so that the model adds no sinusoids."""

    def embed_source(self, x: Tensor, mask: Tensor, features: Features) -> Tensor:
        """Change the source embeddings `x` [B, S, D], whose entries have about unit variance. `mask` is [B, S]."""
        return x

    def embed_target(self, y: Tensor, tokens: Tensor, state: State) -> Tensor:
        """Change the embeddings `y` [N, T, D] of `tokens` [N, T]. Keep earlier steps in `state.per_hypothesis`."""
        return y

    def memory(self, features: Features) -> Memory:
        """The memory to attend. Every row needs at least one real position."""
        raise NotImplementedError

    def loss(self, embedding: nn.Embedding, features: Features) -> Tensor | None:
        """A weighted term to add to the training loss per token. Draw random numbers from torch's generator."""
        return None
