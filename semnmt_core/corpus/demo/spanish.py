"""An event in Spanish."""

import re

from semnmt_core.corpus.demo.dice import Dice
from semnmt_core.corpus.demo.meaning import Event, Thing
from semnmt_core.corpus.demo.tree import capitalised

# Verb forms are listed for yo, él, nosotros and ellos.
ENDINGS = {
    ("present", "ar"): "o a amos an",
    ("present", "er"): "o e emos en",
    ("present", "ir"): "o e imos en",
    ("past", "ar"): "é ó amos aron",
    ("past", "er"): "í ió imos ieron",
    ("past", "ir"): "í ió imos ieron",
}
FUTURE = "é á emos án"
IRREGULAR = {
    ("present", "construir"): "construyo construye construimos construyen",
    ("present", "dormir"): "duermo duerme dormimos duermen",
    ("present", "jugar"): "juego juega jugamos juegan",
    ("present", "perseguir"): "persigo persigue perseguimos persiguen",
    ("present", "proteger"): "protejo protege protegemos protegen",
    ("present", "querer"): "quiero quiere queremos quieren",
    ("present", "recordar"): "recuerdo recuerda recordamos recuerdan",
    ("present", "rehusar"): "rehúso rehúsa rehusamos rehúsan",
    ("present", "traducir"): "traduzco traduce traducimos traducen",
    ("past", "construir"): "construí construyó construimos construyeron",
    ("past", "dormir"): "dormí durmió dormimos durmieron",
    ("past", "leer"): "leí leyó leímos leyeron",
    ("past", "perseguir"): "perseguí persiguió perseguimos persiguieron",
    ("past", "querer"): "quería quería queríamos querían",
    ("past", "traducir"): "traduje tradujo tradujimos tradujeron",
}
# Masculine and feminine.
DETERMINERS = {
    "the": ("el", "la"),
    "plural": ("los", "las"),
    "a": ("un", "una"),
    "this": ("este", "esta"),
    "that": ("ese", "esa"),
}


def realise(event: Event, dice: Dice) -> str:
    words = [event.time.word("es")] if event.time else []
    if not event.agent.is_a("pronoun") or dice.vary(False, True):
        words.append(_phrase(event.agent, dice))
    if event.negated:
        words.append("no")
    verb = dice.vary(*event.verb.words["es"])
    words += [_finite(event.control.word("es"), event), verb] if event.control else [_finite(verb, event)]
    if event.manner:
        words.append(event.manner.word("es"))
    if patient := event.patient:
        personal = patient.is_a("person") or (patient.is_a("animal") and patient.determiner not in ("a", "counted"))
        words.append(("a " if personal else "al " if patient.is_a("game") else "") + _phrase(patient, dice))
    place = "cerca de" if event.near else "en"
    company = dice.vary("con", "junto con")
    for preposition, thing in (("con", event.tool), (company, event.companion), (place, event.place)):
        if thing:
            words += [preposition, _phrase(thing, dice)]
    return capitalised(re.sub(r"\b(a|de) el\b", r"\1l", " ".join(words))) + "."


def _finite(infinitive: str, event: Event) -> str:
    third = event.agent.noun.concept not in ("i", "we", "we-inclusive")
    person = 2 * event.agent.plural + third
    if event.tense == "future":
        return infinitive + FUTURE.split()[person]
    if forms := IRREGULAR.get((event.tense, infinitive)):
        return forms.split()[person]
    stem, ending = infinitive[:-2], ENDINGS[event.tense, infinitive[-2:]].split()[person]
    if ending == "é":
        stem = stem[:-1] + {"c": "qu", "g": "gu", "z": "c"}.get(stem[-1], stem[-1])
    return stem + ending


def _plural(word: str) -> str:
    if word[-1] in "aeioué":
        return word + "s"
    for singular, plural in (("joven", "jóvenes"), ("ón", "ones"), ("ín", "ines"), ("z", "ces")):
        if word.endswith(singular):
            return word.removesuffix(singular) + plural
    return word + "es"


def _phrase(thing: Thing, dice: Dice) -> str:
    words = dice.vary(*thing.noun.words["es"]).split()
    feminine = thing.noun.marker("es") == "f"
    if thing.adjective:
        adjective = dice.vary(*thing.adjective.words["es"])
        words.append(adjective[:-1] + "a" if feminine and adjective.endswith("o") else adjective)
    if thing.plural and not thing.is_a("pronoun"):
        words = [_plural(word) for word in words]
    if thing.number:
        words.insert(0, thing.number.word("es"))
    elif thing.owner:
        words.insert(0, thing.owner.marker("es"))
    elif thing.determiner or thing.is_a("river"):
        words.insert(0, DETERMINERS[thing.determiner or "the"][feminine])
    if thing.held:
        words += ["con", _phrase(thing.held, dice)]
    return " ".join(words)
