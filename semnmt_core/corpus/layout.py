"""Which files make up each split."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from semnmt_core.corpus.settings import CorpusPaths, DataSettings
from semnmt_core.corpus.sidecar import Side
from semnmt_core.errors import InputError

_BOTH_LANGUAGES = "tsv|tab|txt|csv|jsonl|ndjson|json|parquet|tmx|xml"
_ONE_LANGUAGE = "txt|xml|sgm|sgml|conllu"
_SHARD = re.compile(r"-\d+-of-\d+(-\w+)?$")
_DEV_NAMES = {"dev", "val", "valid", "validation"}


@dataclass(frozen=True)
class CorpusFiles:
    """One corpus: a file with both languages, or a source file and then a file for each reference.

    `prefix` is what comes before a suffix such as `.amr`; for a bare `en.conllu`, it ends with the folder's slash.
    """

    paths: tuple[Path, ...]
    prefix: str
    languages: tuple[str, str]

    @property
    def formats(self) -> list[str]:
        """Each file's extension, but for `.gz`."""
        return ["tags" if ".tags." in path.name else _unzipped(path).suffix[1:].lower() for path in self.paths]

    @property
    def stem(self) -> str:
        """The corpus's name, without a language pair or a shard's number."""
        source, target = map(re.escape, self.languages)
        name = _SHARD.sub("", self.prefix.rpartition(os.sep)[2])
        return re.sub(rf"[._-]({source}-{target}|{target}-{source})$", "", name, flags=re.IGNORECASE)

    def file_of(self, side: Side) -> Path:
        return self.paths[:2][0 if side == "source" else -1]

    def side_of(self, suffix: str) -> Side | None:
        """The side that a suffix such as `.en.conllu` names, if any."""
        sides: dict[str, Side] = {self.languages[0]: "source", self.languages[1]: "target"}
        return sides.get(suffix.lstrip(".").partition(".")[0])

    def expected(self, suffix: str) -> Path:
        """Where the annotation file with this suffix belongs."""
        return Path(self.prefix + (suffix[1:] if self.prefix.endswith(os.sep) else suffix))

    def beside(self, suffix: str) -> Path | None:
        """The annotation file with this suffix, if there is one. `train.en.amr` serves as well as `train.amr`."""
        suffixes = [suffix] if self.side_of(suffix) else [suffix, f".{self.languages[0]}{suffix}"]
        found = [path for end in suffixes for gz in ("", ".gz") if (path := self.expected(end + gz)).is_file()]
        return _only(found) if found else None


@dataclass(frozen=True)
class Layout:
    """The corpora of each split, and the names of files in the folder that look like corpora but are in none."""

    splits: dict[str, list[CorpusFiles]]
    unused: list[str]


def find_splits(folder: Path | None, data: DataSettings) -> Layout:
    """The splits named in `data`, and for the others, those in `folder` (which may be a single file)."""
    splits = {name: [_named(paths, data) for paths in getattr(data, name)] for name in ("train", "dev")}
    splits |= _test_splits([_named(paths, data) for paths in data.test])
    if folder is None or not folder.is_dir():
        if folder is not None and not data.train:
            splits["train"] = [_named(CorpusPaths(path=str(folder)), data)]
        return Layout({name: corpora for name, corpora in splits.items() if corpora}, [])

    found: dict[str, list[_Candidate]] = defaultdict(list)
    for candidate in _candidates(folder, data):
        found[candidate.split].append(candidate)
    if not data.train and "train" not in found:
        found["train"] = _unsplit(found, folder, data)
    unused = []
    for name, candidates in found.items():
        if name.startswith("test"):
            wanted = not data.test and all(candidate.whole for candidate in candidates)
        else:
            wanted = name in splits and not splits[name]
        if wanted:
            if len(candidates) > 1 and not all(_SHARD.search(candidate.prefix) for candidate in candidates):
                _only([candidate.first for candidate in candidates])
            splits[name] = [candidate.files() for candidate in candidates]
        else:
            unused += [candidate.first for candidate in candidates]
    used = {path for corpora in splits.values() for files in corpora for path in files.paths}
    return Layout({name: found for name, found in splits.items() if found}, [p.name for p in unused if p not in used])


class _Candidate:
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
        stem = re.sub(r"[^\w.-]", "_", CorpusFiles((), self.prefix, self.languages).stem.lower(), flags=re.ASCII)
        return "dev" if stem in _DEV_NAMES else stem

    def files(self) -> CorpusFiles:
        if self.tables and not (self.doubtful and all(self.sides)):
            rivals = [paths[0] for paths in self.sides[0].values()] if self.sides[1] else []
            return CorpusFiles((_only(self.tables + rivals),), self.prefix, self.languages)
        # Trees are the text only where there is no other.
        source, target = (side or {0: trees} for side, trees in zip(self.sides, self.trees, strict=True))
        for language, side in zip(self.languages, (source, target), strict=True):
            if not any(side.values()):
                missing = CorpusFiles((), self.prefix, self.languages).expected(f".{language}")
                raise InputError(f"is missing, though {self.first.name} is there{_holds(missing.parent)}", missing)
        sources = [path for paths in source.values() for path in paths]
        paths = (_only(sources), *(_only(target[number]) for number in sorted(target)))
        return CorpusFiles(paths, self.prefix, self.languages)


def _candidates(folder: Path, data: DataSettings) -> list[_Candidate]:
    languages = f"(?P<source>{re.escape(data.source)})|{re.escape(data.target)}"
    number = r"(?:\.(?:ref)?|(?=\d))(?P<number>\d+)"
    one = rf"(?:(?P<stem>.*?)(?:-src|-ref)?\.)?(?:{languages})(?:{number})?(?:\.(?P<kind>{_ONE_LANGUAGE}))?"
    try:
        paths = sorted(path for path in folder.iterdir() if not path.is_dir() and path.name[0] not in ".~")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", folder) from None
    found: dict[str, _Candidate] = {}
    for path in paths:
        name = _unzipped(path).name
        side = re.fullmatch(one, name, re.IGNORECASE)
        if not (match := side or re.fullmatch(rf"(?P<stem>.+)\.(?:{_BOTH_LANGUAGES})", name, re.IGNORECASE)):
            continue
        prefix = f"{folder}{os.sep}{match['stem'] or ''}"
        candidate = found.setdefault(prefix, _Candidate(prefix, data))
        if not side:
            candidate.tables.append(path)
        elif (side["kind"] or "").lower() == "conllu":
            candidate.trees[not side["source"]].append(path)
        else:
            candidate.sides[not side["source"]][int(side["number"] or -1)].append(path)
    return list(found.values())


def _unsplit(found: dict[str, list[_Candidate]], folder: Path, data: DataSettings) -> list[_Candidate]:
    """The one corpus in a folder that has no `train`."""
    names = [name for name in found if name != "dev" and not name.startswith("test")]
    # Half a pair, or what may be notes or metadata, counts only if there is nothing better.
    names = [name for name in names if found[name][0].whole and not found[name][0].doubtful] or names
    if not names:
        wanted = f"train.{data.source} and train.{data.target}, or a table such as train.tsv"
        raise InputError(f"has no {data.source}-{data.target} corpus: expected {wanted}{_holds(folder)}", folder)
    if len(names) > 1:
        files = ", ".join(found[name][0].first.name for name in names)
        problem = f"has several corpora ({files}) and none called train; name them in data.train, data.dev, data.test"
        raise InputError(problem, folder)
    return found.pop(names[0])


def _named(paths: CorpusPaths, data: DataSettings) -> CorpusFiles:
    languages = (data.source, data.target)
    if paths.source:
        files = tuple(map(Path, (paths.source, *paths.target)))
        ending = rf"(\.{re.escape(data.source)})?(\.[^./\\]+)?$"
        return CorpusFiles(files, re.sub(ending, "", str(_unzipped(files[0])), count=1), languages)
    path = Path(str(paths.path))
    if path.is_dir():
        raise InputError("is a folder; name a file, or the prefix of a pair of files, or use data.dir", path)
    if not path.parent.is_dir():
        raise InputError("does not exist", path)
    for candidate in _candidates(path.parent, data):
        if path in candidate.tables:
            return CorpusFiles((path,), candidate.prefix, languages)
        members = [member for side in candidate.sides for group in side.values() for member in group]
        if candidate.prefix == str(path) or path in [*members, *candidate.trees[0], *candidate.trees[1]]:
            return candidate.files()
    if not path.is_file():
        raise InputError(f"does not exist, nor does {path.name}.{data.source}{_holds(path.parent)}", path)
    return CorpusFiles((path,), str(_unzipped(path).with_suffix("")), languages)


def _test_splits(corpora: list[CorpusFiles]) -> dict[str, list[CorpusFiles]]:
    if len(corpora) == 1:
        return {"test": corpora}
    stems = [re.sub(r"[^\w.-]", "_", files.stem.lower(), flags=re.ASCII) for files in corpora]
    names = [stem if stem.startswith("test") else f"test-{stem}" for stem in stems]
    if len(set(names)) < len(names):
        names = [f"test{number}" for number in range(1, len(names) + 1)]
    return {name: [files] for name, files in zip(names, corpora, strict=True)}


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _only(paths: list[Path]) -> Path:
    if len(paths) > 1:
        raise InputError(f"{paths[1].name} could be meant as well; move one of them away", paths[0])
    return paths[0]


def _holds(folder: Path, most: int = 12) -> str:
    shown = sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
    return f" (the folder holds {', '.join(shown[:most]) or 'nothing'}{', ...' if len(shown) > most else ''})"
