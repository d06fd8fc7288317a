"""Batched beam search over cached decoder state. A sentence leaves the batch when it is finished."""

import torch
from torch import Tensor
from torch.nn import functional as F

from semnmt_core.corpus.batches import Batch
from semnmt_core.corpus.subwords import END, PAD
from semnmt_core.model import Model

_GROUP = 64


@torch.no_grad()
def beam_search(model: Model, batch: Batch, limits: Tensor, beam: int, length_penalty: float) -> list[list[int]]:
    """The best token ids for each sentence, at most `limits` [B] of them, without the end token.

    A sentence is finished once `beam` hypotheses have ended and none still open scores better than the best of them.
    """
    device, count = batch.source.device, len(batch.source)
    state = model.encode(batch)
    best = torch.full((count, int(limits.max())), PAD, device=device)
    # Each of these has a row for every sentence still open.
    sentences = torch.arange(count, device=device)
    best_scores = torch.full((count,), -torch.inf, device=device)
    ended = torch.zeros(count, dtype=torch.long, device=device)
    scores = torch.zeros(count, 1, device=device)
    # This has a row for every open hypothesis.
    tokens = torch.full((count, 1), END, device=device)

    for step in range(best.size(1) + 1):
        count, open_ = scores.shape
        log_probabilities = model.logits(model.decode(tokens[:, -1:], state)[:, 0]).log_softmax(1, dtype=torch.float32)
        log_probabilities[:, PAD] = -torch.inf
        end_scores = scores + log_probabilities[:, END].view(count, open_)
        log_probabilities[:, END] = -torch.inf
        scores, parents, words = _best_extensions(scores, log_probabilities, beam)

        # A hypothesis ends if ending is among the `beam` best moves and it is not empty, or if it has no room left.
        full = limits <= step
        rivals = torch.cat([scores, end_scores], dim=1).topk(scores.size(1)).values[:, -1:]
        ending = ((end_scores >= rivals) & (step > 0)) | full[:, None]
        penalty = (step + 1) ** length_penalty
        top_scores, top = (end_scores / penalty).masked_fill(~ending, -torch.inf).max(1)
        first_rows = torch.arange(count, device=device) * open_
        better = (top_scores > best_scores).nonzero()[:, 0]
        best[sentences[better], :step] = tokens[(first_rows + top)[better], 1:]
        best_scores = torch.maximum(best_scores, top_scores)
        ended += ending.sum(1)

        rows = first_rows[:, None] + parents
        going = (~(full | ((ended >= beam) & (best_scores >= scores[:, 0] / penalty)))).nonzero()[:, 0]
        if not len(going):
            break
        dropped = len(going) < count
        if dropped:
            sentences, best_scores, ended, scores, limits, rows, words = (
                tensor[going] for tensor in (sentences, best_scores, ended, scores, limits, rows, words)
            )
        if dropped or beam > 1:
            state.select(rows.flatten(), going if dropped else None)
        tokens = torch.cat([tokens[rows.flatten()], words.view(-1, 1)], dim=1)
    return [[token for token in row if token != PAD] for row in best.tolist()]


def _best_extensions(scores: Tensor, log_probabilities: Tensor, beam: int) -> tuple[Tensor, Tensor, Tensor]:
    """The scores, parents and words, each [B, beam], of the best one-token extensions of `scores` [B, K].

    The best extensions lie in the groups of words with the best maxima, and a maximum is far cheaper than `topk`.
    """
    count, open_ = scores.shape
    beam = min(beam, open_ * (log_probabilities.size(1) - 2))
    if spare := -log_probabilities.size(1) % _GROUP:
        log_probabilities = F.pad(log_probabilities, (0, spare), value=-torch.inf)
    per_parent = log_probabilities.size(1) // _GROUP
    grouped = log_probabilities.view(count, open_ * per_parent, _GROUP)
    group_scores = scores.repeat_interleave(per_parent, dim=1)
    groups = (grouped.amax(2) + group_scores).topk(min(beam, grouped.size(1))).indices
    candidates = grouped.take_along_dim(groups[..., None], 1) + group_scores.gather(1, groups)[..., None]
    scores, places = candidates.flatten(1).topk(beam)
    groups = groups.gather(1, places // _GROUP)
    return scores, groups // per_parent, groups % per_parent * _GROUP + places % _GROUP
