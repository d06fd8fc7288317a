"""What the names of the files in a folder say about the corpora in it."""

import os
import re
from collections import defaultdict
from pathlib import Path

from semnmt_core.corpus.files import CorpusFiles, only, unzipped
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.errors import InputError

_BOTH_LANGUAGES = "tsv|tab|txt|csv|jsonl|ndjson|json|parquet|tmx|xml"
_ONE_LANGUAGE = "txt|xml|sgm|sgml|conllu"
_DEV_NAMES = {"dev", "val", "valid", "validation"}


class Candidate:
    """The files in a folder that share a prefix."""

    def __init__(self, prefix: str, data: DataSettings) -> None:
        self.prefix, self.languages = prefix, (data.source, data.target)
        self.tables: list[Path] = []
        # For each side, the files by reference number.
        self.sides: tuple[dict[int, list[Path]], ...] = (defaultdict(list), defaultdict(list))
        self.trees: tuple[list[Path], ...] = ([], [])

    @property
    def first(self) -> Path:
        texts = (path for side in self.sides for paths in side.values() for path in paths)
        return [*self.tables, *texts, *self.trees[0], *self.trees[1]][0]

    @property
    def whole(self) -> bool:
        return bool(self.tables) or all(side or trees for side, trees in zip(self.sides, self.trees, strict=True))

    @property
    def doubtful(self) -> bool:
        return any(path.suffix in (".json", ".txt") for path in self.tables)

    @property
    def split(self) -> str:
        stem = CorpusFiles((), self.prefix, self.languages).stem
        return "dev" if stem in _DEV_NAMES else stem

    def files(self) -> CorpusFiles:
        if self.tables and not (self.doubtful and all(self.sides)):
            rivals = [paths[0] for paths in self.sides[0].values()] if self.sides[1] else []
            return CorpusFiles((only(self.tables + rivals),), self.prefix, self.languages)
        # Trees are the text only where there is no other.
        source, target = (side or {0: trees} for side, trees in zip(self.sides, self.trees, strict=True))
        for language, side in zip(self.languages, (source, target), strict=True):
            if not any(side.values()):
                missing = CorpusFiles((), self.prefix, self.languages).expected(f".{language}")
                raise InputError(f"is missing, though {self.first.name} is there{listing(missing.parent)}", missing)
        sources = [path for paths in source.values() for path in paths]
        paths = (only(sources), *(only(target[number]) for number in sorted(target)))
        return CorpusFiles(paths, self.prefix, self.languages)


def find_candidates(folder: Path, data: DataSettings) -> list[Candidate]:
    """The folder's tables, and its files in either language, grouped by prefix."""
    languages = f"(?P<source>{re.escape(data.source)})|{re.escape(data.target)}"
    number = r"(?:\.(?:ref)?|(?=\d))(?P<number>\d+)"
    one = rf"(?:(?P<stem>.*?)(?:-src|-ref)?\.)?(?:{languages})(?:{number})?(?:\.(?P<kind>{_ONE_LANGUAGE}))?"
    try:
        paths = sorted(path for path in folder.iterdir() if not path.is_dir() and path.name[0] not in ".~")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", folder) from None
    found: dict[str, Candidate] = {}
    for path in paths:
        name = unzipped(path).name
        side = re.fullmatch(one, name, re.IGNORECASE)
        if not (match := side or re.fullmatch(rf"(?P<stem>.+)\.(?:{_BOTH_LANGUAGES})", name, re.IGNORECASE)):
            continue
        prefix = f"{folder}{os.sep}{match['stem'] or ''}"
        candidate = found.setdefault(prefix, Candidate(prefix, data))
        if not side:
            candidate.tables.append(path)
        elif (side["kind"] or "").lower() == "conllu":
            candidate.trees[not side["source"]].append(path)
        else:
            candidate.sides[not side["source"]][int(side["number"] or -1)].append(path)
    return list(found.values())


def listing(folder: Path, most: int = 12) -> str:
    """The end of a message, saying what a folder holds."""
    shown = sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
    return f" (the folder holds {', '.join(shown[:most]) or 'nothing'}{', ...' if len(shown) > most else ''})"
