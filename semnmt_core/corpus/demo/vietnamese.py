"""An event in Vietnamese. A word of several syllables is one token of the tree."""

from semnmt_core.corpus.demo.dice import Dice
from semnmt_core.corpus.demo.meaning import Event, Thing
from semnmt_core.corpus.demo.tree import Sentence, Word


def realise(event: Event, dice: Dice) -> Sentence:
    root = action = Word(dice.vary(*(event.control or event.verb).words["vi"]), "VERB", "root")
    if event.control:
        action = Word(dice.vary(*event.verb.words["vi"]), "VERB", "xcomp")
        root.after.append(action)
    if event.time:
        root.before.append(Word(dice.vary(*event.time.words["vi"]), "NOUN", "obl:tmod"))
    root.before.append(_phrase(event.agent, "nsubj", dice))
    if marker := {"past": dice.vary("đã", ""), "future": "sẽ"}.get(event.tense):
        root.before.append(Word(marker, "ADV", "advmod"))
    if event.negated:
        root.before.append(Word(dice.vary("không", "chẳng"), "ADV", "advmod:neg"))
    if event.manner:
        action.before.append(Word(event.manner.word("vi"), "ADJ", "advmod"))
    if event.patient:
        action.after.append(_phrase(event.patient, "obj", dice))
    place = "gần" if event.near else dice.vary("ở", "tại")
    company = dice.vary("cùng", "với")
    for preposition, thing in (("bằng", event.tool), (company, event.companion), (place, event.place)):
        if thing:
            action.after.append(_phrase(thing, "obl", dice, preposition))
    root.after.append(Word(".", "PUNCT", "punct"))
    return Sentence(root)


def _phrase(thing: Thing, relation: str, dice: Dice, preposition: str = "") -> Word:
    """Quantity, classifier, noun, adjective, then whatever points it out."""
    upos = "PRON" if thing.is_a("pronoun") else "PROPN" if thing.is_a("name") else "NOUN"
    head = Word(dice.vary(*thing.noun.words["vi"]), upos, relation)
    if preposition:
        head.before.append(Word(preposition, "ADP", "case"))
    if thing.number or thing.determiner == "a":
        head.before.append(Word(thing.number.word("vi") if thing.number else "một", "NUM", "nummod"))
    if thing.determiner == "plural":
        plural = "những" if thing.noun.marker("vi") in ("đứa", "người") else dice.vary("những", "các")
        head.before.append(Word(plural, "DET", "det"))
    if classifier := dice.vary(*thing.noun.markers["vi"]):
        head.before.append(Word(classifier, "NOUN", "compound" if thing.is_a("name") else "clf"))
    if thing.adjective:
        head.after.append(Word(dice.vary(*thing.adjective.words["vi"]), "ADJ", "amod"))
    if thing.held:
        head.after.append(Word("cầm", "VERB", "acl", after=[_phrase(thing.held, "obj", dice)]))
    if thing.determiner in ("this", "that"):
        head.after.append(Word("này" if thing.determiner == "this" else dice.vary("đó", "kia"), "DET", "det"))
    if thing.owner:
        head.after.append(Word(thing.owner.word("vi"), "PRON", "nmod:poss", before=[Word("của", "ADP", "case")]))
    return head
