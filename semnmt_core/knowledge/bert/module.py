"""BERT's states as a memory that every encoder and decoder layer attends to (Zhu et al. 2020)."""

from collections.abc import Callable

from torch import Tensor
from torch.nn import functional as F

from semnmt_core.backbones.memory import MemoryUse
from semnmt_core.backbones.state import Memory
from semnmt_core.corpus.batches import Features
from semnmt_core.knowledge.module import SourceModule


class BertModule(SourceModule):
    """Its features are `mask` [B, M], and either stored `states` [B, M, W] or the `pieces` [B, M] to `encode`.

    `encode` is a function, not a submodule, so BERT's weights are never trained, counted, copied or saved.
    """

    def __init__(self, use: MemoryUse, encode: Callable[[Tensor, Tensor], Tensor]) -> None:
        super().__init__()
        self.memory_use = use
        self.encode = encode

    def memory(self, features: Features) -> Memory:
        mask = features["mask"]
        states = features["states"] if "states" in features else self.encode(features["pieces"], mask)
        # Encoders differ tenfold in the scale of their output.
        return Memory(F.layer_norm(states.float(), states.shape[2:]), mask)
