"""Korean morphemes, and the sound changes that join them into words."""

import re
from typing import NamedTuple
from unicodedata import normalize

# Joining works on decomposed syllables, where a final consonant is a character of its own.
FINALS = {"ㄴ": "\u11ab", "ㄹ": "\u11af", "ㅂ": "\u11b8", "ㅆ": "\u11bb"}
A, AE, EO, E, YEO, O, WA, U, WEO, EU, I = (  # noqa: E741
    normalize("NFD", syllable)[1] for syllable in "아애어에여오와우워으이"
)
# A stem's last vowel, and what it becomes with the vowel of the past ending.
CONTRACTIONS = {A: A, AE: AE, EO: EO, E: E, O: WA, U: WEO, I: YEO}
# The form after a vowel, and the form after a consonant.
ALLOMORPHS = {
    "는": "은",
    "가": "이",
    "를": "을",
    "와": "과",
    "로": "으로",
    "려고": "으려고",
    "ㄴ": "은",
    "ㄹ": "을",
    "ㅂ니다": "습니다",
}


class Morpheme(NamedTuple):
    form: str
    tag: str
    sense: str = ""

    def __str__(self) -> str:
        return f"{self.form}{self.sense}/{self.tag}"


def parse(word: str) -> list[Morpheme]:
    """Read UTagger's notation, such as `차__09/NNG+를/JKO`."""
    return [Morpheme(form, tag, sense) for form, sense, tag in re.findall(r"([^_/+]+)(__\d+)?/([A-Z]+)", word)]


def join(word: list[Morpheme]) -> tuple[str, list[Morpheme]]:
    """A word's spelling, and its morphemes with each particle and ending in the form that its neighbour selects.

    Endings are given in the form that follows a vowel, and the past as `었`. Every stem in ㅂ is taken to be irregular.
    """
    text, chosen = "", []
    for morpheme in word:
        form = morpheme.form
        if morpheme.tag == "EP":
            form, text = _past(text)
        elif form == "의" and word[0].form == "저":
            text = text[:-1] + E
        elif morpheme.tag[0] in "JE" and form in ALLOMORPHS:
            form, text = _attach(text, form, ending=morpheme.tag[0] == "E")
        else:
            text += normalize("NFD", form)
        chosen.append(morpheme._replace(form=form))
    return normalize("NFC", text), chosen


def _attach(text: str, form: str, ending: bool) -> tuple[str, str]:
    if text[-1] == FINALS["ㄹ"] and (ending or form == "로"):
        text = text[:-1] if form[0] in FINALS else text
    elif text[-1] == FINALS["ㅂ"] and ending and form != "ㅂ니다":
        text = text[:-1] + normalize("NFD", "우")
    elif text[-1] >= "\u11a8":
        form = ALLOMORPHS[form]
    return form, text + FINALS.get(form[0], normalize("NFD", form[0])) + normalize("NFD", form[1:])


def _past(stem: str) -> tuple[str, str]:
    spelled = normalize("NFC", stem)
    vowels = [letter for letter in stem if A <= letter <= I]
    bright = vowels[-2 if stem[-1] == EU and len(vowels) > 1 else -1] in (A, O)
    # UTagger would write 였 after 하, but Kiwi then joins the two as 하였 and not as 했.
    form = "았" if bright and spelled[-1] != "하" else "었"
    if spelled[-1] == "하":
        joined = spelled[:-1] + "했"
    elif stem[-1] == FINALS["ㅂ"]:
        joined = stem[:-1] + ("왔" if spelled == "돕" else "웠")
    elif spelled[-1] == "르":
        joined = stem[:-2] + FINALS["ㄹ"] + ("랐" if bright else "렀")
    elif stem[-1] == EU:
        joined = stem[:-1] + (A if bright else EO) + FINALS["ㅆ"]
    elif stem[-1] in CONTRACTIONS:
        joined = stem[:-1] + CONTRACTIONS[stem[-1]] + FINALS["ㅆ"]
    else:
        joined = stem + form
    return form, normalize("NFD", joined)
