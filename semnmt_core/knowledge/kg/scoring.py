"""How a triple is scored. The norm constraints hold by construction, so no weight is ever clipped."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def in_unit_ball(vectors: Tensor) -> Tensor:
    return vectors * vectors.square().sum(-1, keepdim=True).clamp_min(1).rsqrt()


class TransE(nn.Module):
    """Eq. 15: entities and relations share one space. Only TransR has a use for `relation_width`."""

    def __init__(self, relations: int, width: int, relation_width: int) -> None:
        super().__init__()
        self.translations = nn.Parameter(torch.randn(relations, width) * (4 * width) ** -0.5)

    def forward(self, relations: Tensor, ends: Tensor) -> Tensor:
        """The squared distances [G, K] of K triples for each of `relations` [G]. `ends` is [G, K, 2, D]."""
        projected = self.project(relations, in_unit_ball(ends).flatten(1, 2))
        heads, tails = projected.unflatten(1, (-1, 2)).unbind(2)
        return (heads + self.translation(relations) - tails).square().sum(2)

    def project(self, relations: Tensor, entities: Tensor) -> Tensor:
        """`entities` [G, N, D] as each relation sees them."""
        return entities

    def translation(self, relations: Tensor) -> Tensor:
        """[G, 1, W]."""
        return in_unit_ball(self.translations.index_select(0, relations))[:, None]


class TransH(TransE):
    """Eq. 16 to 18: each relation has a hyperplane with a unit normal, and translates within it."""

    def __init__(self, relations: int, width: int, relation_width: int) -> None:
        super().__init__(relations, width, relation_width)
        self.normals = nn.Parameter(torch.randn(relations, width) * width**-0.5)

    def project(self, relations: Tensor, entities: Tensor) -> Tensor:
        normals = F.normalize(self.normals.index_select(0, relations))[:, None]
        return entities - (entities * normals).sum(2, keepdim=True) * normals

    def translation(self, relations: Tensor) -> Tensor:
        return self.project(relations, super().translation(relations))


class TransR(TransE):
    """Eq. 5 to 7: each relation has a matrix into a space of its own."""

    def __init__(self, relations: int, width: int, relation_width: int) -> None:
        super().__init__(relations, relation_width, relation_width)
        # All start as one map that keeps lengths on average, so that training starts as TransE does.
        start = nn.init.orthogonal_(torch.empty(width, relation_width)) * max(width / relation_width, 1) ** 0.5
        self.matrices = nn.Parameter(start.repeat(relations, 1, 1))

    def project(self, relations: Tensor, entities: Tensor) -> Tensor:
        return in_unit_ball(entities @ self.matrices.index_select(0, relations))


SCORERS: dict[str, type[TransE]] = {"transe": TransE, "transh": TransH, "transr": TransR}
