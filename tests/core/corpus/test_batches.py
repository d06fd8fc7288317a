import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from semnmt_core.corpus.batches import Epochs, Examples, shuffled
from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.subwords import END, PAD

LENGTHS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=200)


def labelled(lengths):
    """Examples in which every token, and a feature, names its row."""
    source, target = (
        Ragged.from_lists([[10 + row] * pair[side] for row, pair in enumerate(lengths)]) for side in (0, 1)
    )
    return Examples(source, target, {"own": lambda rows, width: {"row": torch.from_numpy(rows)}})


@given(LENGTHS, st.integers(1, 600), st.integers(0, 99))
def test_each_epoch_holds_every_row_once_aligned_and_within_budget(lengths, tokens, seed):
    examples = labelled(lengths)
    epochs = Epochs(examples, tokens, seed)
    for epoch in (2, 0):
        seen = []
        for number in range(epoch * len(epochs), (epoch + 1) * len(epochs)):
            batch = examples.batch(epochs.rows(number))
            rows = batch.features["own"]["row"].tolist()
            for side, matrix in enumerate((batch.source, batch.target)):
                assert matrix.numel() <= tokens or len(rows) == 1
                for row, line in zip(rows, matrix.tolist(), strict=True):
                    count = lengths[row][side]
                    assert line == [10 + row] * count + [END] + [PAD] * (len(line) - count - 1)
            assert batch.target_tokens == (batch.target != PAD).sum()
            seen += rows
        assert sorted(seen) == list(range(len(lengths)))


@given(LENGTHS, st.integers(1, 600))
def test_decoding_groups_hold_every_row_once(lengths, tokens):
    assert sorted(np.concatenate(list(labelled(lengths).by_source_length(tokens)))) == list(range(len(lengths)))


@given(st.lists(st.integers(0, 9), min_size=2, max_size=50), st.integers(0, 99))
def test_shuffling_deals_every_annotation_to_another_row(lengths, seed):
    rows = np.arange(len(lengths))
    donors = shuffled(lambda index, width: index, np.array(lengths), seed)(rows, 0)
    assert sorted(donors) == list(rows)
    assert (donors != rows).all()


@given(st.lists(st.lists(st.integers(1, 9), max_size=6), min_size=1), st.data())
def test_ragged_rows_survive_gathering_and_padding(rows, data):
    index = data.draw(st.lists(st.integers(0, len(rows) - 1)))
    matrix = Ragged.from_lists(rows).take(np.array(index, dtype=int)).padded(4)
    assert matrix.tolist() == [(rows[row] + [0] * 4)[:4] for row in index]
