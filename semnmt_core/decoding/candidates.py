"""The likeliest next words of each hypothesis, found without holding or sorting the whole logits matrix."""

import torch
from torch import Tensor
from torch.nn import functional as F

from semnmt_core.corpus.subwords import END, PAD
from semnmt_core.model import Model
from semnmt_core.training.loss import chunk_rows

_GROUPS = 128


def next_words(model: Model, outputs: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """For `outputs` [N, D]: the log probabilities and ids [N, count] of the best words, and those of ending [N].

    With a `count` of 1 only their order matters, so they are left unnormalised.
    """
    found = []
    for chunk in outputs.split(chunk_rows(model.embedding.weight)):
        scores = model.logits(chunk)
        if count > 1:
            scores = scores.log_softmax(1, dtype=scores.dtype)
        ending = scores[:, END].clone()
        scores[:, PAD] = scores[:, END] = -torch.inf
        found.append((*_top(scores, count), ending))
    values, words, endings = map(torch.cat, zip(*found, strict=True))
    return values.float(), words, endings.float()


def _top(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk`, in no order. The best words lie in the groups with the best maxima, which are far cheaper to find."""
    if spare := -scores.size(1) % _GROUPS:
        scores = F.pad(scores, (0, spare), value=-torch.inf)
    grouped = scores.unflatten(1, (-1, _GROUPS))
    groups = grouped.amax(1).topk(count, sorted=False).indices
    members = grouped.gather(2, groups[:, None].expand(-1, grouped.size(1), -1))
    values, places = members.flatten(1).topk(count, sorted=False)
    return values, places // count * _GROUPS + groups.gather(1, places % count)
