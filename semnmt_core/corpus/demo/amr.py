"""An event as an AMR graph."""

from collections import Counter

import penman
from penman.types import Branch, Node

from semnmt_core.corpus.demo.lexicon import Entry
from semnmt_core.corpus.demo.meaning import Event, Thing


def graph(event: Event) -> str:
    """The graph in PENMAN notation."""
    return penman.format(penman.Tree(_Builder().event(event)), indent=4)


def _role(verb: Entry) -> str:
    return ":" + next(iter(verb.linked("role")), "ARG1")


class _Builder:
    """Names the variables of one graph."""

    def __init__(self) -> None:
        self.letters: Counter[str] = Counter()
        self.pronouns: dict[Entry, str] = {}

    def node(self, concept: str, *branches: Branch) -> Node:
        letter = concept[0]
        self.letters[letter] += 1
        # A variable named `i` would read as a reference wherever the concept `i` stands.
        count = self.letters[letter] + (letter == "i")
        return f"{letter}{count if count > 1 else ''}", [("/", concept), *branches]

    def event(self, event: Event) -> Node:
        agent = self.thing(event.agent)
        outer: list[Branch] = [(":polarity", "-")] if event.negated else []
        outer.append((":ARG0", agent))
        inner: list[Branch] = [(_role(event.verb), self.thing(event.patient))] if event.patient else []
        for role, thing in ((":instrument", event.tool), (":accompanier", event.companion)):
            if thing:
                inner.append((role, self.thing(thing)))
        if event.place:
            place = self.thing(event.place)
            inner.append((":location", self.node("near-02", (":ARG2", place)) if event.near else place))
        for role, adverb in ((":manner", event.manner), (":time", event.time)):
            if adverb:
                inner.append((role, self.node(adverb.concept)))
        if not event.control:
            return self.node(event.verb.concept, *outer, *inner)
        action = self.node(event.verb.concept, (":ARG0", agent[0]), *inner)
        return self.node(event.control.concept, *outer, (_role(event.control), action))

    def pronoun(self, entry: Entry) -> Node:
        if entry.concept == "we-inclusive":
            return self.node("we", (":ARG2-of", self.node("include-91", (":ARG1", self.node("you")))))
        node = self.node(entry.concept)
        self.pronouns[entry] = node[0]
        return node

    def thing(self, thing: Thing) -> Node:
        if thing.is_a("pronoun"):
            return self.pronoun(thing.noun)
        if thing.is_a("name"):
            parts = [(f":op{i}", f'"{part}"') for i, part in enumerate(thing.noun.word("en").split(), 1)]
            return self.node(thing.noun.kinds[0], (":name", self.node("name", *parts)))
        branches: list[Branch] = []
        if thing.number:
            branches.append((":quant", thing.number.concept))
        if thing.determiner in ("this", "that"):
            branches.append((":mod", self.node(thing.determiner)))
        if thing.adjective:
            framed = thing.adjective.concept[-1].isdigit()
            branches.append((":ARG1-of" if framed else ":mod", self.node(thing.adjective.concept)))
        if thing.owner:
            branches.append((":poss", self.pronouns.get(thing.owner) or self.pronoun(thing.owner)))
        if thing.held:
            branches.append((":ARG0-of", self.node("hold-01", (":ARG1", self.thing(thing.held)))))
        return self.node(thing.noun.concept, *branches)
