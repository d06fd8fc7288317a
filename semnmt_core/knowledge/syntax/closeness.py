"""The dependency matrix of Zheng et al., eq. 3, for many trees at once."""

import numpy as np

from semnmt_core.corpus.ragged import Ragged

_CELLS = 1 << 22


def closeness(heads: np.ndarray, directed: bool) -> np.ndarray:
    """`heads` [B, N], with -1 for the root, give [B, N, N]: 0.5^(k-1) where word j is k edges from word i.

    The diagonal is 0 and so, if `directed`, is every j that does not lie below i.
    """
    above = np.zeros((*heads.shape, heads.shape[1]), np.float32)
    trees, words = np.indices(heads.shape).reshape(2, -1)
    reached = words
    while len(reached):
        above[trees, words, reached] = 1
        reached = heads[trees, reached]
        trees, words, reached = (each[reached >= 0] for each in (trees, words, reached))
    # The path between two words is their two paths to the root, less what those share.
    depths = above.sum(2)
    edges = depths[:, :, None] + depths[:, None, :] - 2 * above @ above.mT
    return np.exp2(1 - edges) * (edges > 0) * (above.mT if directed else 1)


def closest_words(heads: Ragged, count: int, directed: bool) -> np.ndarray:
    """[words, count]: the positions of each word's closest words, the earlier first on a tie, and then -1."""
    found = np.full((len(heads.values), count), -1, np.int32)
    lengths = heads.lengths
    for length in np.unique(lengths[lengths > 1]):
        starts, step = heads.offsets[:-1][lengths == length], max(_CELLS // length**2, 1)
        for first in range(0, len(starts), step):
            words = starts[first : first + step, None] + np.arange(length)
            matrix = closeness(heads.values[words], directed)
            for rank in range(count):
                best = matrix.argmax(2, keepdims=True)
                found[words, rank] = np.where(np.take_along_axis(matrix, best, 2) > 0, best, -1)[..., 0]
                np.put_along_axis(matrix, best, 0, 2)
    return found


def scrambled(heads: Ragged, random: np.random.Generator) -> Ragged:
    """The control: trees of the same shapes, in which the words have changed places at random."""
    owners = heads.owners()
    starts = heads.offsets[owners]
    moved = np.lexsort((random.random(len(owners)), owners))
    values = np.empty_like(heads.values)
    values[moved] = np.where(heads.values < 0, -1, moved[starts + heads.values] - starts)
    return Ragged(values, heads.offsets)
