"""An event in simplified Chinese. The text has no spaces; the tree gives its words."""

from semnmt_core.corpus.demo.dice import Dice
from semnmt_core.corpus.demo.meaning import Event, Thing
from semnmt_core.corpus.demo.tree import Sentence, Word


def realise(event: Event, dice: Dice) -> Sentence:
    root = action = Word((event.control or event.verb).word("zh"), "VERB", "root")
    if event.control:
        action = Word(event.verb.word("zh"), "VERB", "xcomp")
        root.after.append(action)
    root.before.append(_phrase(event.agent, "nsubj"))
    if event.time:
        root.before.insert(dice.vary(1, 0), Word(event.time.word("zh"), "NOUN", "nmod:tmod"))
    if event.negated:
        root.before.append(Word(dice.vary("没有", "没") if event.tense == "past" else "不", "ADV", "advmod"))
    if event.tense == "future":
        root.before.append(Word("会" if event.negated else dice.vary("会", "将"), "AUX", "aux"))
    action.before += _circumstances(event, dice)
    if event.tense == "past" and not event.negated:
        # 了 marks a completed action, so a past wish or plan takes an adverb instead.
        if event.control:
            root.before.append(Word("当时", "ADV", "advmod"))
        else:
            root.after.append(Word("了", "AUX", "aux"))
    if event.patient:
        action.after.append(_phrase(event.patient, "obj"))
    root.after.append(Word("。", "PUNCT", "punct"))
    return Sentence(root, space="")


def _circumstances(event: Event, dice: Dice) -> list[Word]:
    """Place, company, tool and manner, which all stand before the verb."""
    words = []
    if event.place:
        place = _phrase(event.place, "obl", "在")
        if event.near:
            place.after.append(Word("附近", "ADP", "case"))
        elif event.place.is_a("site"):
            place.after.append(Word("里", "ADP", "case"))
        words.append(place)
    if event.companion:
        words += [_phrase(event.companion, "obl", dice.vary("和", "跟")), Word("一起", "ADV", "advmod")]
    if event.tool:
        words.append(_phrase(event.tool, "obl", "用"))
    if event.manner:
        words.append(Word(event.manner.word("zh"), "ADV", "advmod", after=[Word("地", "PART", "mark:adv")]))
    return words


def _with_de(modifier: Word, relation: str) -> Word:
    modifier.after.append(Word("的", "PART", relation))
    return modifier


def _phrase(thing: Thing, relation: str, preposition: str = "") -> Word:
    upos = "PRON" if thing.is_a("pronoun") else "PROPN" if thing.is_a("name") else "NOUN"
    head = Word(thing.noun.word("zh"), upos, relation)
    if preposition:
        head.before.append(Word(preposition, "ADP", "case"))
    if thing.owner:
        head.before.append(_with_de(Word(thing.owner.word("zh"), "PRON", "nmod"), "case"))
    if quantity := _quantity(thing):
        head.before.append(quantity)
    if thing.held:
        holding = Word("拿", "VERB", "acl:relcl", after=[Word("着", "AUX", "aux"), _phrase(thing.held, "obj")])
        head.before.append(_with_de(holding, "mark:rel"))
    if thing.adjective:
        adjective = Word(thing.adjective.word("zh"), "ADJ", "amod")
        head.before.append(_with_de(adjective, "mark:rel") if len(adjective.form) > 1 else adjective)
    return head


def _quantity(thing: Thing) -> Word | None:
    """A numeral or demonstrative, with the noun's measure word."""
    measure = [Word(thing.noun.marker("zh"), "NOUN", "clf")]
    if thing.number or thing.determiner == "a":
        return Word(thing.number.word("zh") if thing.number else "一", "NUM", "nummod", after=measure)
    if thing.determiner in ("this", "that"):
        return Word("这" if thing.determiner == "this" else "那", "DET", "det", after=measure)
    return Word("那些", "DET", "det") if thing.determiner == "plural" else None
