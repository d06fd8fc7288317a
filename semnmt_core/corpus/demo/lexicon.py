"""The words of the demo grammar, read from lexicon.csv.

A row is one concept. Its `kinds` name the pools that it is drawn from, where earlier rows are more frequent.
Its `links` are `relation:value` pairs: a noun's are facts, and a verb's name its `object` and `tool` pools and the
object's AMR `role`. A language's cell is `marker:word`, with `|` between synonyms. The optional marker is:

    en  an irregular plural or past, or a pronoun's possessive
    vi  the classifier
    es  the gender, or a pronoun's possessive
    zh  the measure word
    ko  the counter
"""

import csv
from dataclasses import dataclass
from pathlib import Path

LANGUAGES = ("en", "vi", "es", "zh", "ko")


@dataclass(frozen=True, eq=False)
class Entry:
    concept: str
    kinds: list[str]
    words: dict[str, list[str]]
    markers: dict[str, list[str]]
    links: list[tuple[str, str]]

    def word(self, language: str) -> str:
        """The commonest synonym."""
        return self.words[language][0]

    def marker(self, language: str) -> str:
        """The commonest marker, or an empty string."""
        return self.markers[language][0]

    def linked(self, relation: str) -> list[str]:
        return [value for name, value in self.links if name == relation]


def _entry(row: dict[str, str]) -> Entry:
    cells = {language: row[language].rpartition(":") for language in LANGUAGES}
    return Entry(
        concept=row["concept"],
        kinds=row["kinds"].split(),
        words={language: cell[2].split("|") for language, cell in cells.items()},
        markers={language: cell[0].split("|") for language, cell in cells.items()},
        links=[(name, value) for name, value in (link.split(":") for link in row["links"].split())],
    )


_LINES = Path(__file__).with_name("lexicon.csv").read_text(encoding="utf-8").splitlines()
ENTRIES = [_entry(row) for row in csv.DictReader(_LINES)]
_KINDS = dict.fromkeys(kind for entry in ENTRIES for kind in entry.kinds)
POOLS = {kind: [entry for entry in ENTRIES if kind in entry.kinds] for kind in _KINDS}
