"""The edit distance inside TER, computed a whole row at a time in the bits of two integers (Myers 1999)."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

BEAM = 25
"""sacrebleu looks only at cells this near the diagonal, which changes the distance of some long sentences."""

Row = tuple[int, int]
"""A row of the distance table: a bit for each step to the right at which it goes up by one, and likewise down."""


class Alignment(NamedTuple):
    position: list[int]
    """For each reference word, the hypothesis word that it is aligned with or follows; -1 before the first."""
    wrong_hypothesis: list[bool]
    wrong_reference: list[bool]


class Aligner:
    """Aligns hypotheses of one length with one reference. Row i has read i hypothesis words."""

    def __init__(self, reference: Sequence[str], length: int) -> None:
        self.reference = reference
        self.length = length
        self.columns: dict[str, int] = {}
        for index, word in enumerate(reference):
            self.columns[word] = self.columns.get(word, 0) | 1 << index
        size = len(reference)
        self.first: Row = ((1 << size) - 1, 0)

        slope = size / length
        beam = math.ceil(slope / 2 + BEAM) if slope / 2 > BEAM else BEAM
        self.bands = [range(size + 1)]
        self._masks = []
        for i in range(1, length + 1):
            centre, above = math.floor(i * slope), self.bands[-1]
            band = range(max(0, centre - beam), size + 1 if i == length else min(size + 1, centre + beam))
            self.bands.append(band)
            # Cells outside the band get values that can never win: those on the left rise by one a row, those on
            # the right by one a column, and a match counts only if it comes from inside the band above.
            left = (1 << max(0, band.start - 1)) - 1
            live = (1 << band.stop - 1) - 1 & ~left
            self._masks.append((live, live & (1 << above.stop) - (1 << above.start), left, self.first[0] ^ live ^ left))

    def rows(self, words: Iterable[str], start: int, row: Row) -> list[Row]:
        """Row `start`, which is given, and the rows that follow it on reading `words`."""
        rows, columns = [row], self.columns
        up, down = row
        for word, (live, matchable, left, right) in zip(words, self._masks[start:], strict=True):
            matches, rising = columns.get(word, 0) & matchable, up & live
            level = ((matches & rising) + rising ^ rising) | matches | down & live
            more, less = (down & live | ~(level | rising)) << 1 | 1, (rising & level) << 1
            up, down = (less | ~(level | more)) & live | up & left | right, more & level & live | down & left
            rows.append((up, down))
        return rows

    def distance(self, rows: Sequence[Row]) -> int:
        up, down = rows[-1]
        return self.length + up.bit_count() - down.bit_count()

    def align(self, words: Sequence[str], rows: Sequence[Row]) -> Alignment:
        """Trace the cheapest edits back. Ties go to a substitution, then to dropping a hypothesis word."""

        def cell(i: int, j: int) -> int | None:
            if i < 0 or j not in self.bands[i]:
                return None
            before = (1 << j) - 1
            return i + (rows[i][0] & before).bit_count() - (rows[i][1] & before).bit_count()

        i, j, cost = len(words), len(self.reference), self.distance(rows)
        found = Alignment([-1] * j, [True] * i, [True] * j)
        while i and j:
            wrong = words[i - 1] != self.reference[j - 1]
            if cell(i - 1, j - 1) == cost - wrong:
                i, j, cost = i - 1, j - 1, cost - wrong
                found.position[j] = i
                found.wrong_hypothesis[i] = found.wrong_reference[j] = wrong
            elif cell(i - 1, j) == cost - 1:
                i, cost = i - 1, cost - 1
            else:
                j, cost = j - 1, cost - 1
                found.position[j] = i - 1
        return found
