"""An event in English."""

from semnmt_core.corpus.demo.dice import Dice
from semnmt_core.corpus.demo.lexicon import Entry
from semnmt_core.corpus.demo.meaning import Event, Thing
from semnmt_core.corpus.demo.tree import Sentence, Word


def realise(event: Event, dice: Dice) -> Sentence:
    root = action = _finite(event.control or event.verb, event)
    if event.control:
        action = Word(event.verb.word("en"), "VERB", "xcomp", before=[Word("to", "PART", "mark")])
        root.after.append(action)
    if event.patient:
        action.after.append(_phrase(event.patient, "obj"))
    if event.manner:
        dice.vary(action.after, action.before).append(Word(event.manner.word("en"), "ADV", "advmod"))
    place = "near" if event.near else "in"
    for preposition, thing in (("with", event.tool), ("with", event.companion), (place, event.place)):
        if thing:
            action.after.append(_phrase(thing, "obl", preposition))
    root.before.insert(0, _phrase(event.agent, "nsubj"))
    if event.time:
        form = event.time.word("en")
        time = Word(form, "ADV", "advmod") if form in ("now", "recently") else Word(form, "NOUN", "obl:tmod")
        if dice.vary(False, True):
            root.before.insert(0, time)
        else:
            root.after.append(time)
    root.after.append(Word(".", "PUNCT", "punct"))
    return Sentence(root)


def _with_s(word: str) -> str:
    if word.endswith(("s", "x", "ch", "sh")):
        return word + "es"
    return word[:-1] + "ies" if word[-1] == "y" and word[-2] not in "aeiou" else word + "s"


def _finite(verb: Entry, event: Event) -> Word:
    base = verb.word("en")
    word = Word(base, "VERB", "root", base)
    third = not event.agent.plural and event.agent.noun.concept != "i"
    if event.tense == "future":
        word.before.append(Word("will", "AUX", "aux"))
    elif event.negated:
        word.before.append(Word("did" if event.tense == "past" else "does" if third else "do", "AUX", "aux", "do"))
    elif event.tense == "past":
        word.form = verb.marker("en") or base.removesuffix("e") + "ed"
    elif third:
        word.form = _with_s(base)
    if event.negated:
        word.before.append(Word("not", "PART", "advmod"))
    return word


def _phrase(thing: Thing, relation: str, preposition: str = "") -> Word:
    noun = thing.noun.word("en")
    if thing.is_a("pronoun"):
        return Word(noun, "PRON", relation)
    upos = "PROPN" if thing.is_a("name") else "NOUN"
    *modifiers, last = ((thing.noun.marker("en") or _with_s(noun)) if thing.plural else noun).split()
    head = Word(last, upos, relation, noun.split()[-1], [Word(part, upos, "compound") for part in modifiers])
    if thing.adjective:
        head.before.insert(0, Word(thing.adjective.word("en"), "ADJ", "amod"))
    if determiner := _determiner(thing, (head.before or [head])[0].form):
        head.before.insert(0, determiner)
    if preposition:
        head.before.insert(0, Word(preposition, "ADP", "case"))
    if thing.held:
        head.after.append(_phrase(thing.held, "nmod", "with"))
    return head


def _determiner(thing: Thing, following: str) -> Word | None:
    if thing.number:
        return Word(thing.number.word("en"), "NUM", "nummod")
    if thing.owner:
        return Word(thing.owner.marker("en"), "PRON", "nmod:poss")
    if thing.determiner == "a":
        return Word("an" if following[0] in "aeiou" else "a", "DET", "det", "a")
    if thing.determiner == "plural" or thing.is_a("river"):
        return Word("the", "DET", "det")
    return Word(thing.determiner, "DET", "det") if thing.determiner else None
