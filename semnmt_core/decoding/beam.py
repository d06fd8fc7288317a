"""Batched beam search over cached decoder state. Finished sentences leave the batch."""

import torch
from torch import Tensor

from semnmt_core.corpus.batches import Batch
from semnmt_core.corpus.subwords import END, PAD
from semnmt_core.decoding.candidates import best_moves
from semnmt_core.hardware import autocast_now
from semnmt_core.model import Model


@torch.no_grad()
def beam_search(model: Model, batch: Batch, limits: Tensor, beam: int, length_penalty: float) -> list[list[int]]:
    """The best token ids for each sentence, at most `limits` [B] of them, without the end token.

    A sentence is finished once `beam` hypotheses have ended and none still open scores better than the best of them.
    """
    device, count = batch.source.device, len(batch.source)
    beam = min(beam, model.embedding.num_embeddings - len((PAD, END)))
    state, table = model.encode(batch), autocast_now(model.embedding.table())
    best = torch.full((count, int(limits.max())), PAD, device=device)
    # Each of these has a row for every sentence still in the batch.
    sentences = torch.arange(count, device=device)
    best_scores = torch.full((count,), -torch.inf, device=device)
    ended = torch.zeros(count, dtype=torch.long, device=device)
    finished = torch.zeros(count, dtype=torch.bool, device=device)
    scores = torch.zeros(count, 1, device=device)
    # This has a row for each of their hypotheses.
    tokens = torch.full((count, 1), END, device=device)

    for step in range(best.size(1) + 1):
        count, open_ = scores.shape
        scores, parents, words, end_scores = best_moves(table, model.decode(tokens[:, -1:], state)[:, 0], scores, beam)

        # A hypothesis ends if ending is among the `beam` best moves and it is not empty, or if it has no room left.
        full = limits <= step
        rivals = torch.cat([scores, end_scores], dim=1).topk(beam).values[:, -1:]
        ending = (((end_scores >= rivals) & (step > 0)) | full[:, None]) & ~finished[:, None]
        penalty = (step + 1) ** length_penalty
        top_scores, top = (end_scores / penalty).masked_fill(~ending, -torch.inf).max(1)
        first_rows = torch.arange(count, device=device) * open_
        better = (top_scores > best_scores).nonzero()[:, 0]
        best[sentences[better], :step] = tokens[(first_rows + top)[better], 1:]
        best_scores = torch.maximum(best_scores, top_scores)
        ended += ending.sum(1)
        finished |= full | ((ended >= beam) & (best_scores >= scores[:, 0] / penalty))

        size = _batch_size(count - int(finished.sum()))
        if not size:
            break
        rows, kept = first_rows[:, None] + parents, None
        if size < count:
            kept = finished.argsort(stable=True)[:size]
            sentences, best_scores, ended, finished, scores, limits, rows, words = (
                tensor[kept] for tensor in (sentences, best_scores, ended, finished, scores, limits, rows, words)
            )
        if kept is not None or beam > 1:
            state.select(rows.flatten(), kept)
        tokens = torch.cat([tokens[rows.flatten()], words.view(-1, 1)], dim=1)
    return [[token for token in row if token != PAD] for row in best.tolist()]


def _batch_size(unfinished: int) -> int:
    """Rounded up to three binary digits, since each new size costs a copy of the cache and newly compiled kernels."""
    unit = 1 << max(unfinished.bit_length() - 3, 0)
    return -(-unfinished // unit) * unit
