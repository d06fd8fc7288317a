"""Which of the model's tokens stand for each entity."""

from collections import Counter
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.subwords import SIDES, UNKNOWN, Side, Subwords
from semnmt_core.knowledge.kg.linking import PLAIN, part_entities, token_parts
from semnmt_core.knowledge.source import Rows

MAX_PIECES = 16


def learn_spellings(entities: pa.Table, train: Rows, subwords: Subwords) -> pa.Table:
    """For each side: every entity's tokens in `SIDE`, and in `SIDE_seen` whether training mentions it there.

    The tokens are those of its commonest mention, since another source may have rewritten the text, or else those of
    its first label. The unknown token stands for too many words to be constrained, and is left out.
    """
    columns: dict[str, pa.Array] = {}
    for side in SIDES:
        labels = [own[0] if own else "" for own in entities[side].to_pylist()]
        spellings = subwords.encode(labels).to_arrow().to_pylist()
        seen = np.zeros(len(entities), bool)
        for (entity, tokens), _ in _mentions(train, side, subwords).most_common():
            if not seen[entity]:
                spellings[entity], seen[entity] = tokens, True
        known = [[token for token in tokens if token != UNKNOWN][:MAX_PIECES] for tokens in spellings]
        columns |= {side: pa.array(known, pa.list_(pa.int32())), f"{side}_seen": pa.array(seen)}
    return pa.table(columns)


def spelt(spellings: pa.Table, side: Side) -> np.ndarray:
    """Whether each entity has a token on this side."""
    return pc.list_value_length(spellings[side]).to_numpy() > 0


def piece_matrix(spellings: pa.Table, shuffle_seed: int | None) -> np.ndarray:
    """[2, E, P], padded. The control deals the spellings to other entities, and so constrains the same words."""
    sides = [Ragged.from_arrow(spellings[side]) for side in SIDES]
    pieces = np.stack([side.padded(max(int(own.lengths.max()) for own in sides)) for side in sides])
    if shuffle_seed is not None:
        random = np.random.default_rng(shuffle_seed)
        for own, side in zip(pieces, SIDES, strict=True):
            for seen in (False, True):
                order = random.permutation(
                    np.flatnonzero(spelt(spellings, side) & (spellings[f"{side}_seen"].to_numpy() == seen))
                )
                own[order] = own[np.roll(order, 1)]
    return pieces


def _mentions(rows: Rows, side: Side, subwords: Subwords) -> Counter[tuple[int, tuple[int, ...]]]:
    """How often each entity is written as each run of tokens."""
    parts = token_parts(rows.annotation[side], rows.words[side], rows.tokens[side], subwords)
    entities, inside = part_entities(rows.annotation[side]).values, parts != PLAIN
    pairs = zip(parts[inside].tolist(), rows.tokens[side].values[inside].tolist(), strict=True)
    runs = groupby(pairs, key=lambda pair: pair[0])
    return Counter((int(entities[part]), tuple(token for _, token in run)) for part, run in runs)
