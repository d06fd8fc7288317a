"""An event in formal polite Korean, as text and as morphemes with Sejong tags."""

from functools import cache

from semnmt_core.corpus.demo import hangul
from semnmt_core.corpus.demo.dice import Dice
from semnmt_core.corpus.demo.lexicon import Entry
from semnmt_core.corpus.demo.meaning import Event, Thing

ENDINGS = {
    "present": "+ㅂ니다/EF",
    "past": "+었/EP+ㅂ니다/EF",
    "future": "+ㄹ/ETM 것__01/NNB+이/VCP+ㅂ니다/EF",
}


def realise(event: Event, dice: Dice) -> tuple[str, str]:
    """The sentence, and the same in UTagger's notation."""
    subject = "는/JX" if event.agent.is_a("pronoun") else dice.vary("는/JX", "가/JKS")
    words = [f"{_phrase(event.agent)}+{subject}"]
    if event.time:
        words.insert(dice.vary(1, 0), _tagged(event.time, "MAG"))
    if event.place:
        words.append(f"{_phrase(event.place)}{' 근처/NNG' if event.near else ''}+에서/JKB")
    if event.companion:
        words.append(f"{_phrase(event.companion)}+와/JKB {dice.vary('함께', '같이')}/MAG")
    if event.tool:
        words.append(f"{_phrase(event.tool)}+로/JKB")
    if event.patient:
        words.append(f"{_phrase(event.patient)}+를/JKO")
    if event.manner:
        words.append(_tagged(event.manner, "MAG"))
    verb = _tagged(event.verb, "VV")
    if event.control:
        verb += "+" + event.control.word("ko")
    if event.negated:
        verb += "+지/EC 않/VX"
    words.append(f"{verb}{ENDINGS[event.tense]}+./SF")
    spellings, analyses = zip(*map(_joined, " ".join(words).split()), strict=True)
    return " ".join(spellings), " ".join(analyses)


@cache
def _joined(word: str) -> tuple[str, str]:
    spelling, morphemes = hangul.join(hangul.parse(word))
    return spelling, "+".join(map(str, morphemes))


def _tagged(entry: Entry, usual: str) -> str:
    word = entry.word("ko")
    return word if "/" in word else f"{word}/{usual}"


def _phrase(thing: Thing) -> str:
    words = []
    if thing.held:
        words.append(f"{_phrase(thing.held)}+를/JKO 들__04/VV+ㄴ/ETM")
    if thing.owner:
        words.append(f"{thing.owner.word('ko')}+의/JKG")
    if thing.determiner in ("this", "that"):
        words.append("이__05/MM" if thing.determiner == "this" else "그__01/MM")
    if thing.adjective:
        adjective = _tagged(thing.adjective, "VA")
        words.append(adjective if adjective.endswith("/MM") else f"{adjective}+ㄴ/ETM")
    noun = _tagged(thing.noun, "NNP" if thing.is_a("name") else "NNG")
    words.append(f"{noun}+들__09/XSN" if thing.determiner == "plural" else noun)
    if thing.number:
        words += [_tagged(thing.number, "MM"), f"{thing.noun.marker('ko')}/NNB"]
    return " ".join(words)
