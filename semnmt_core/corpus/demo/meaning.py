"""What a sentence says, in no language, and the grammar that samples it."""

from dataclasses import dataclass

from semnmt_core.corpus.demo.dice import Dice
from semnmt_core.corpus.demo.lexicon import POOLS, Entry

# How often each optional part is drawn, where it fits. More parts make longer sentences with more reordering.
PRONOUN = 0.4
ADJECTIVE = 0.35
NEGATION = 0.15
CONTROL = 0.25
TOOL = 0.5
COMPANION = 0.08
PLACE = 0.35
TIME = 0.25
MANNER = 0.12

# Commonest first. `plural` is the plural of `the`.
DEFINITE = ("the", "this", "owned", "that", "plural")
SUBJECT = ("the", "plural", "owned", "this", "counted", "that", "a")
OBJECT = ("a", "the", "counted", "owned", "this", "that", "plural")


@dataclass
class Thing:
    """A noun phrase. Pronouns, names and mass nouns have no determiner."""

    noun: Entry
    determiner: str = ""
    adjective: Entry | None = None
    number: Entry | None = None
    owner: Entry | None = None
    held: "Thing | None" = None

    @property
    def plural(self) -> bool:
        return self.determiner in ("plural", "counted") or self.noun.concept in ("we", "we-inclusive", "they")

    def is_a(self, kind: str) -> bool:
        return kind in self.noun.kinds


@dataclass
class Event:
    """A clause. With a `control` verb, as in "wants to read", tense and negation belong to that verb."""

    verb: Entry
    agent: Thing
    tense: str
    negated: bool
    patient: Thing | None = None
    control: Entry | None = None
    tool: Thing | None = None
    companion: Thing | None = None
    place: Thing | None = None
    near: bool = False
    time: Entry | None = None
    manner: Entry | None = None


def sample(dice: Dice) -> Event:
    verb = dice.zipf(POOLS["action"])
    state = "state" in verb.kinds
    tense = "present" if state else dice.zipf(("past", "present", "future"))
    event = Event(verb, _agent(dice, verb), tense, dice.chance(NEGATION))
    if objects := verb.linked("object"):
        # "Did not buy a book" has two scopes, which Chinese and Korean would have to word differently.
        event.patient = _thing(dice, dice.zipf(objects), DEFINITE if event.negated or state else OBJECT)
    if state:
        return event
    if not event.agent.is_a("animal"):
        _add_intent(dice, event)
    if dice.chance(PLACE) and not (event.patient and (event.patient.is_a("name") or event.patient.is_a("site"))):
        kind = dice.zipf(("site", "city", "place", "river", "country", "continent"))
        event.place, event.near = _thing(dice, kind, ("the",)), kind in ("site", "river")
    if not event.control and dice.chance(TIME):
        event.time = dice.zipf(POOLS[tense])
    if not event.negated and dice.chance(MANNER):
        event.manner = dice.zipf(POOLS["manner"])
    return event


def _add_intent(dice: Dice, event: Event) -> None:
    """Add what only people have: plans, tools and company."""
    if event.tense != "future" and dice.chance(CONTROL):
        event.control = dice.zipf(POOLS["control"])
    patient, tools = event.patient, event.verb.linked("tool")
    if tools and dice.chance(TOOL):
        tool = _thing(dice, dice.zipf(tools), ("a", "the"))
        # "Watches the man with a telescope": English words both readings alike.
        if patient and patient.is_a("person") and not patient.owner and dice.chance(0.5):
            patient.held = tool
        else:
            event.tool = tool
    elif dice.chance(COMPANION):
        event.companion = _thing(dice, "person", DEFINITE)


def _agent(dice: Dice, verb: Entry) -> Thing:
    if dice.chance(PRONOUN):
        return Thing(dice.zipf(POOLS["pronoun"]))
    return _thing(dice, dice.zipf(("person", "animal")) if "behaviour" in verb.kinds else "person", SUBJECT)


def _thing(dice: Dice, kind: str, determiners: tuple[str, ...]) -> Thing:
    thing = Thing(dice.zipf(POOLS[kind]))
    adjectives = POOLS.get(f"of-{thing.noun.kinds[0]}")
    # The adjectives of food are mostly sizes, which "bread" and "meat" do not take.
    if adjectives and not (kind == "food" and thing.is_a("mass")) and dice.chance(ADJECTIVE):
        thing.adjective = dice.zipf(adjectives)
    if thing.is_a("name") or thing.is_a("mass"):
        return thing
    thing.determiner = dice.zipf(determiners)
    if thing.is_a("site") or (thing.determiner == "owned" and kind == "person" and not thing.is_a("acquaintance")):
        thing.determiner = "the"
    if thing.determiner == "owned":
        thing.owner = dice.zipf(POOLS["owner"])
    if thing.determiner == "counted":
        thing.number = dice.zipf(POOLS["number"])
    return thing
