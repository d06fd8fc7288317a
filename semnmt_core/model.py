"""One translation model: tied embeddings, a backbone, and knowledge modules at the seams."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from semnmt_core.backbones.layers import Dropout, Embedding, sinusoids
from semnmt_core.backbones.settings import ModelSettings
from semnmt_core.backbones.state import SOURCE, Memory, State
from semnmt_core.backbones.table import BACKBONES
from semnmt_core.corpus.batches import Batch
from semnmt_core.corpus.subwords import END, PAD, UNKNOWN, Side
from semnmt_core.knowledge.module import SourceModule


class Model(nn.Module):
    def __init__(self, settings: ModelSettings, vocabulary: int, knowledge: Mapping[str, SourceModule]) -> None:
        super().__init__()
        self.width = settings.width
        self.embedding = Embedding(vocabulary, settings.width, settings.fix_norm)
        self.word_dropout = settings.word_dropout
        self.dropout = Dropout(settings.dropout)
        self.sources = dict(knowledge)
        self.knowledge = nn.ModuleDict(knowledge)
        uses = {name: module.memory_use for name, module in knowledge.items() if module.memory_use}
        self.backbone = BACKBONES[settings.backbone](settings, uses)

    def encode(self, batch: Batch) -> State:
        """A fresh decoder state that holds the memories of `batch`."""
        mask = batch.source != PAD
        x = self.embedding(self._drop_words(batch.source))
        state = State({})
        for name, module in self.sources.items():
            x = module.embed_source(x, mask, batch.features[name])
            if module.memory_use:
                state.memories[name] = module.memory(batch.features[name])
        states = self.backbone.encode(self._finish_embedding(x, "source", 0), mask, state)
        return State({**state.memories, SOURCE: Memory(states, mask)})

    def decode(self, tokens: Tensor, state: State) -> Tensor:
        """The output vectors [N, T, D] that follow `tokens` [N, T]. Advances `state` by T steps."""
        tokens = self._drop_words(tokens)
        y = self.embedding(tokens)
        for module in self.sources.values():
            y = module.embed_target(y, tokens, state)
        outputs = self.backbone.decode(self._finish_embedding(y, "target", state.step), state)
        state.step += tokens.size(1)
        return outputs

    def forward(self, batch: Batch) -> Tensor:
        """The output vectors [B, T, D] that predict `batch.target`. A sentence starts from the end token."""
        return self.decode(F.pad(batch.target[:, :-1], (1, 0), value=END), self.encode(batch))

    def auxiliary_losses(self, batch: Batch) -> list[Tensor]:
        """The weighted terms that knowledge sources add to the loss per token."""
        terms = (module.loss(self.embedding, batch.features[name]) for name, module in self.sources.items())
        return [term for term in terms if term is not None]

    def size(self) -> int:
        """The number of trainable parameters."""
        return sum(parameter.numel() for parameter in self.parameters() if parameter.requires_grad)

    def _drop_words(self, tokens: Tensor) -> Tensor:
        if not (self.training and self.word_dropout):
            return tokens
        dropped = torch.rand(tokens.shape, device=tokens.device) < self.word_dropout
        return tokens.masked_fill(dropped & (tokens != PAD) & (tokens != END), UNKNOWN)

    def _finish_embedding(self, x: Tensor, side: Side, start: int) -> Tensor:
        if self.backbone.needs_positions and not any(side in module.positions for module in self.sources.values()):
            x = x + sinusoids(start, x.size(1), self.width, x.device)
        return self.dropout(x)
