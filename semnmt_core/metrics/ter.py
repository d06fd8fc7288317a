"""sacrebleu's TER (Snover et al. 2006), with the same results from a faster search for edits."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from sacrebleu.metrics import TER

from semnmt_core.metrics.alignment import Aligner, Alignment

# The limits of sacrebleu's search, which are part of the metric.
LONGEST_SHIFT = 10
FARTHEST_SHIFT = 50
MOST_SHIFTS_TRIED = 1000


class FastTER(TER):
    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict) -> list[float]:
        references = ref_kwargs["ref_words"]
        fewest = min(count_edits(hypothesis.split(), reference) for reference in references)
        return [fewest, sum(map(len, references)) / len(references)]


def count_edits(words: list[str], reference: list[str]) -> int:
    """Shift the phrase that saves the most edits until none saves any; count the shifts and the edits left."""
    if words == reference:
        return 0
    if not words or not reference:
        return len(words) + len(reference)
    places: dict[str, list[int]] = {}
    for index, word in enumerate(reference):
        places.setdefault(word, []).append(index)
    aligner = Aligner(reference, len(words))
    rows = aligner.rows(words, 0, aligner.first)
    shifts, allowance = 0, MOST_SHIFTS_TRIED
    while True:
        distance = aligner.distance(rows)
        moves = list(islice(_moves(words, reference, places, aligner.align(words, rows)), allowance))
        allowance -= len(moves)
        best = None
        least = distance
        # The round that uses up the allowance is thrown away. Ties go to the longest phrase, then the earliest.
        for start, length, target in sorted(set(moves), key=lambda move: (-move[1], move)) if allowance else ():
            moved, same = _move(words, start, length, target), min(start, target)
            tail = aligner.rows(moved[same:], same, rows[same])
            if (edits := aligner.distance(tail)) < least:
                best, least = (moved, rows[:same] + tail), edits
        if best is None:
            return shifts + distance
        words, rows = best
        shifts += 1


def _moves(
    words: Sequence[str], reference: Sequence[str], places: Mapping[str, list[int]], alignment: Alignment
) -> Iterator[tuple[int, int, int]]:
    """(start, length, target) for each phrase that has an error and matches a part of the reference with an error."""
    position, wrong_hypothesis, wrong_reference = alignment
    for start, word in enumerate(words):
        for place in places.get(word, ()):
            if abs(place - start) > FARTHEST_SHIFT:
                continue
            targets = [position[place - 1] + 1 if place else 0]
            misplaced = missing = False
            for offset in range(min(LONGEST_SHIFT, len(words) - start, len(reference) - place)):
                if words[start + offset] != reference[place + offset] or position[place] == start + offset:
                    break
                misplaced |= wrong_hypothesis[start + offset]
                missing |= wrong_reference[place + offset]
                if position[place + offset] + 1 != targets[-1]:
                    targets.append(position[place + offset] + 1)
                if misplaced and missing:
                    for target in targets:
                        yield start, offset + 1, target


def _move(words: list[str], start: int, length: int, target: int) -> list[str]:
    rest = words[:start] + words[start + length :]
    at = target - length if target > start + length else target
    return rest[:at] + words[start : start + length] + rest[at:]
