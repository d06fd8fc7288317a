"""Korean words as the morphemes that a model is trained on, and the way back to surface text.

    대해  <->  대하__02/VV ￭여/EC ￭하여￫해

`￭` attaches a morpheme to the one before it. Kiwi joins a word's morphemes. Where that does not give the word as it
was written, most often because a contraction is optional, a last item says what to replace, so nothing is lost.
"""

import random
import re
from functools import lru_cache
from itertools import pairwise, takewhile

from semnmt_core.knowledge.factors.korean import kiwi

_JOINER, _ARROW = "￭", "￫"
_NO_MARKS = str.maketrans("", "", _JOINER + _ARROW)
_SENSE = re.compile(r"__\d+")
_TAG = re.compile(r"/([A-Z][A-Z_-]*)")
# UTagger writes an ending's first consonant as a letter, ㄴ; Kiwi joins it only in its syllable-final form.
_FINALS = str.maketrans("ㄴㄹㅁㅂㅆ", "\u11ab\u11af\u11b7\u11b8\u11bb")
_REMEMBERED = 1 << 18


@lru_cache(maxsize=_REMEMBERED)
def spell(word: str, analysis: str, senses: bool = True) -> str:
    """`word` as the morphemes of its `analysis`, or as itself if that is empty."""
    analysis = analysis if senses else _SENSE.sub("", analysis)
    items = analysis.translate(_NO_MARKS).split() or [word.translate(_NO_MARKS) or "_"]
    made = _join(tuple(items))
    if made != word:
        start = _shared(made, word)
        end = _shared(made[start:][::-1], word[start:][::-1])
        old, new = made[start : len(made) - end], word[start : len(word) - end]
        items.append(_ARROW.join((old, new) if _replace(made, old, new) == word else (made, word)))
    return f" {_JOINER}".join(items)


def cut_blindly(word: str, analysis: str) -> str:
    """The control: an "analysis" in about as many parts, whose boundaries are drawn from the word's letters alone."""
    count = min(analysis.count(" "), len(word) - 1)
    cuts = [0, *sorted(random.Random(word).sample(range(1, len(word)), count)), len(word)]
    return " ".join(word[start:end] for start, end in pairwise(cuts))


def surface(line: str) -> str:
    """The text of a line of morphemes. Whatever a model may have garbled is kept as it is, but for marks and tags."""
    words: list[list[str]] = []
    for item in line.split():
        if not (words and item.startswith(_JOINER)):
            words.append([])
        words[-1].append(item)
    return " ".join(filter(None, map(_word, words)))


def _word(items: list[str]) -> str:
    word = _join(tuple(item.translate(_NO_MARKS) for item in items if _ARROW not in item))
    for item in items:
        if _ARROW in item:
            old, _, new = item.partition(_ARROW)
            word = _replace(word, old.translate(_NO_MARKS), new.translate(_NO_MARKS))
    return word


def _shared(one: str, other: str) -> int:
    """How many letters the two have in common at their start."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _replace(word: str, old: str, new: str) -> str:
    """Replace the last `old`, if there is one. An empty `old` stands at the end."""
    place = word.rfind(old)
    return word if place < 0 else word[:place] + new + word[place + len(old) :]


@lru_cache(maxsize=_REMEMBERED)
def _join(items: tuple[str, ...]) -> str:
    morphemes = []
    for item in items:
        # Forms and tags by turns: a model may run morphemes together, or leave a form with no tag.
        parts = _TAG.split(_SENSE.sub("", item))
        for form, tag in zip(parts[::2], [*parts[1::2], ""], strict=True):
            if form:
                morphemes.append((form.translate(_FINALS) if tag.startswith(("E", "J")) else form, _known(tag), False))
    return "".join(kiwi().join(morphemes).split())


@lru_cache(maxsize=1024)
def _known(tag: str) -> str:
    """`tag`, or if Kiwi would refuse it, that of a symbol, which is never respelt."""
    try:
        kiwi().join([("가", tag)])
    except ValueError:
        return "SW"
    return tag
