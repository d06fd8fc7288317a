import numpy as np
import pytest
import torch

from semnmt_core.corpus.batches import Batch
from semnmt_core.corpus.subwords import END, PAD
from semnmt_core.decoding.beam import beam_search
from tests.core.toys import tiny, trained


@pytest.fixture(scope="module")
def trainer():
    """Trained just enough to end its sentences at different lengths."""
    return trained(
        tiny(train__max_updates=200, train__lr=0.01, model__width=32, data__vocab_size=1000, model__layers=1)
    )


@torch.no_grad()
def plain_search(model, source, limit, beam, penalty):
    """One sentence, with no cache and no tricks."""
    open_, ended = [(0.0, [])], []
    for step in range(limit + 1):
        moves = []
        for score, tokens in open_:
            batch = Batch(source, torch.tensor([[*tokens, END]]), {}, 0)
            following = (model.embedding.table() @ model(batch)[0, -1]).log_softmax(0).tolist()
            moves += [(score + value, [*tokens, word]) for word, value in enumerate(following) if word != PAD]
        moves.sort(reverse=True)
        scale = (step + 1) ** penalty
        allowed = moves if step == limit else moves[: beam if step else 0]
        ended += [(score / scale, tokens[:-1]) for score, tokens in allowed if tokens[-1] == END]
        open_ = [move for move in moves if move[1][-1] != END][:beam]
        if len(ended) >= beam and max(ended)[0] >= open_[0][0] / scale:
            break
    return max(ended)[1]


@pytest.mark.parametrize(("beam", "penalty"), [(1, 1.0), (3, 0.0), (4, 1.0)])
def test_batched_search_equals_plain_search(trainer, beam, penalty):
    model, examples, rows = trainer.model.eval(), trainer.corpus.examples("dev"), np.arange(6)
    limits = [40, 3, 40, 0, 7, 40]
    found = beam_search(model, examples.batch(rows), torch.tensor(limits), beam, penalty)
    sources = [examples.batch(rows[row : row + 1]).source for row in rows]
    assert found == [plain_search(model, *sentence, beam, penalty) for sentence in zip(sources, limits, strict=True)]
    assert any(2 < len(tokens) < limit for tokens, limit in zip(found, limits, strict=True))


def test_finished_sentences_leave_the_batch(trainer):
    model, sizes = trainer.model.eval(), []
    hook = model.embedding.register_forward_hook(lambda _, inputs, output: sizes.append(len(output)))
    beam_search(model, trainer.corpus.examples("dev").batch(np.arange(3)), torch.tensor([1, 2, 3]), 2, 1.0)
    hook.remove()
    assert sizes == [3, 3, 6, 4, 2]
