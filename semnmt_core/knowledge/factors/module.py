"""Tags as a factor of the source embeddings."""

from torch import Tensor, nn

from semnmt_core.backbones.layers import Embedding
from semnmt_core.corpus.batches import Features
from semnmt_core.knowledge.module import SourceModule


class TagModule(SourceModule):
    """Adds to each token the embedding of its word's tag, `tags` [B, S]. It starts as the plain model."""

    def __init__(self, tags: int, width: int) -> None:
        super().__init__()
        self.tags = Embedding(tags, width)
        nn.init.zeros_(self.tags.weight)

    def embed_source(self, x: Tensor, mask: Tensor, features: Features) -> Tensor:
        return x + self.tags(features["tags"])
