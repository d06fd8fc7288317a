"""The best ways to extend each sentence's hypotheses, found without holding or sorting the whole logits matrix."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from semnmt_core.corpus.subwords import END, PAD
from semnmt_core.training.loss import chunk_rows

_GROUPS = 64


class Moves(NamedTuple):
    """`scores`, `parents` and `words` [B, count], best first, and each hypothesis's score if it ends now, [B, K]."""

    scores: Tensor
    parents: Tensor
    words: Tensor
    endings: Tensor


def best_moves(table: Tensor, outputs: Tensor, scores: Tensor, count: int) -> Moves:
    """From the `outputs` [B * K, D] and `scores` [B, K] of K hypotheses a sentence, and the embeddings [V, D].

    Scores are log probabilities, except that with a `count` of 1, where only order matters, they are not normalised.
    """
    hypotheses = scores.size(1)
    sentences = max(chunk_rows(table) // hypotheses, 1)
    found = []
    for chunk, so_far in zip(outputs.split(sentences * hypotheses), scores.split(sentences), strict=True):
        gains = F.linear(chunk, table)
        if count > 1:
            gains = gains.log_softmax(1, dtype=gains.dtype)
        endings = so_far + gains[:, END].view_as(so_far)
        gains[:, PAD] = gains[:, END] = -torch.inf
        found.append((*_top(gains, so_far, count), endings))
    return Moves(*(found[0] if len(found) == 1 else map(torch.cat, zip(*found, strict=True))))


def _top(gains: Tensor, scores: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """The best moves lie in the groups of words with the best maxima, which are far cheaper to find than a `topk`."""
    if spare := -gains.size(1) % _GROUPS:
        gains = F.pad(gains, (0, spare), value=-torch.inf)
    grouped = gains.view(*scores.shape, -1, _GROUPS)
    maxima = (scores[..., None] + grouped.amax(2)).flatten(1)
    chosen = maxima.topk(min(count, maxima.size(1)), sorted=False).indices
    parents, groups = chosen // _GROUPS, chosen % _GROUPS
    members = grouped[torch.arange(len(scores), device=scores.device)[:, None], parents, :, groups]
    values, places = (scores.gather(1, parents)[..., None] + members).flatten(1).topk(count)
    which, member = places // members.size(2), places % members.size(2)
    return values, parents.gather(1, which), member * _GROUPS + groups.gather(1, which)
