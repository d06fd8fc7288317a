"""The graph inside the model: entity vectors at the input seam, and constraints at the loss seam."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from semnmt_core.backbones.layers import linear
from semnmt_core.corpus.batches import Features
from semnmt_core.corpus.subwords import PAD
from semnmt_core.knowledge.kg.facts import Facts, margin_loss
from semnmt_core.knowledge.kg.scoring import SCORERS
from semnmt_core.knowledge.kg.settings import KgSettings
from semnmt_core.knowledge.module import SourceModule


class EntityVectors(nn.Module):
    """Projecting [word; entity] back to the model's width, with the identity as the word's half, is this sum."""

    vectors: Tensor

    def __init__(self, vectors: np.ndarray, width: int) -> None:
        super().__init__()
        table = F.pad(torch.tensor(vectors), (0, 0, 1, 0)) * vectors.shape[1] ** 0.5
        self.register_buffer("vectors", table, persistent=False)
        self.project = linear(vectors.shape[1], width)

    def forward(self, x: Tensor, entities: Tensor) -> Tensor:
        """`entities` [B, S] are each token's entity, counted from 1, or 0."""
        return x + self.project(F.embedding(entities, self.vectors))


class Constraints(nn.Module):
    """An entity is the mean of the word embeddings of its `pieces` [2, E, P], in the source and target language."""

    pieces: Tensor
    first_triples: Tensor

    def __init__(self, settings: KgSettings, triples: np.ndarray, pieces: np.ndarray, width: int) -> None:
        super().__init__()
        self.settings = settings
        self.facts = Facts(triples, settings.negatives == "bernoulli")
        self.scorer = SCORERS[settings.model](self.facts.relations, width, settings.width)
        first_triples = np.searchsorted(triples[:, 0], np.arange(pieces.shape[1] + 1))
        self.register_buffer("pieces", torch.from_numpy(pieces), persistent=False)
        self.register_buffer("first_triples", torch.from_numpy(first_triples), persistent=False)

    def forward(self, weight: Tensor, features: Features) -> Tensor | None:
        """Eq. 14's second term. `heads` are the source sentences' entities that head a triple.

        `aligned` are such entities that the targets name too or, if `kg.aligned` is `both`, the triples of eq. 11.
        """
        terms = []
        if self.settings.monolingual and len(features["heads"]):
            terms.append(self._monolingual(weight, features["heads"]))
        if self.settings.bilingual and len(features["aligned"]):
            terms.append(self._bilingual(weight, features["aligned"]))
        return self.settings.alpha * torch.stack(terms).sum() if terms else None

    def _monolingual(self, weight: Tensor, heads: Tensor) -> Tensor:
        """Eq. 8 to 10."""
        triples = self._sample(heads)
        ends, false = self.facts.contrast(triples)
        return margin_loss(self._scores(weight, triples, self.pieces[0, ends]), false, self.settings.margin)

    def _bilingual(self, weight: Tensor, aligned: Tensor) -> Tensor:
        """Eq. 13: a triple should score the same in both languages, if its tail has a name in both."""
        if self.settings.aligned == "head":
            triples = self._sample(aligned)
        else:
            chosen = torch.randperm(len(aligned), device=aligned.device)[: self.settings.samples]
            triples = self.facts.triples[aligned[chosen]]
        source, target = self._scores(weight, triples, self.pieces[:, triples[:, ::2]].transpose(0, 1)).unbind(1)
        named = self.pieces[1, triples[:, 2], 0] != PAD
        return ((source - target).abs() * named).sum() / named.sum().clamp_min(1)

    def _sample(self, heads: Tensor) -> Tensor:
        """[kg.samples, 3], drawn evenly from all the triples of all `heads`."""
        stops = self.first_triples[heads + 1]
        totals = (stops - self.first_triples[heads]).cumsum(0)
        draws = torch.randint(2**62, (self.settings.samples,), device=heads.device) % totals[-1]
        owners = torch.searchsorted(totals, draws, right=True)
        return self.facts.triples[stops[owners] - totals[owners] + draws]

    def _scores(self, weight: Tensor, triples: Tensor, pieces: Tensor) -> Tensor:
        """[N, 2], for two versions of each of N triples, whose heads and tails have `pieces` [N, 2, 2, P]."""
        ends = F.embedding_bag(pieces.flatten(0, 2), weight, mode="mean", padding_idx=PAD)
        return self.scorer(triples[:, 1], ends.unflatten(0, pieces.shape[:3]))


class KgModule(SourceModule):
    def __init__(self, vectors: EntityVectors | None, constraints: Constraints | None) -> None:
        super().__init__()
        self.vectors = vectors
        self.constraints = constraints

    def embed_source(self, x: Tensor, mask: Tensor, features: Features) -> Tensor:
        return x if self.vectors is None else self.vectors(x, features["entities"])

    def loss(self, embedding: nn.Embedding, features: Features) -> Tensor | None:
        if self.constraints is None:
            return None
        # A difference of two distances needs more digits than bfloat16 has.
        with torch.autocast(embedding.weight.device.type, enabled=False):
            return self.constraints(embedding.weight, features)
