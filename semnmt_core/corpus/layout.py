"""Which files make up each split."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from semnmt_core.corpus.candidates import Candidate, find_candidates, listing
from semnmt_core.corpus.files import SHARD, CorpusFiles, only, unzipped
from semnmt_core.corpus.settings import CorpusPaths, DataSettings
from semnmt_core.errors import InputError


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

    found: dict[str, list[Candidate]] = defaultdict(list)
    for candidate in find_candidates(folder, data):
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
            if len(candidates) > 1 and not all(SHARD.search(candidate.prefix) for candidate in candidates):
                only([candidate.first for candidate in candidates])
            splits[name] = [candidate.files() for candidate in candidates]
        else:
            unused += [candidate.first for candidate in candidates]
    used = {path for corpora in splits.values() for files in corpora for path in files.paths}
    return Layout({name: found for name, found in splits.items() if found}, [p.name for p in unused if p not in used])


def _unsplit(found: dict[str, list[Candidate]], folder: Path, data: DataSettings) -> list[Candidate]:
    """The one corpus in a folder that has no `train`."""
    names = [name for name in found if name != "dev" and not name.startswith("test")]
    # Half a pair, or what may be notes or metadata, counts only if there is nothing better.
    names = [name for name in names if found[name][0].whole and not found[name][0].doubtful] or names
    if not names:
        wanted = f"train.{data.source} and train.{data.target}, or a table such as train.tsv"
        raise InputError(f"has no {data.source}-{data.target} corpus: expected {wanted}{listing(folder)}", folder)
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
        return CorpusFiles(files, re.sub(ending, "", str(unzipped(files[0])), count=1), languages)
    path = Path(str(paths.path))
    if path.is_dir():
        raise InputError("is a folder; name a file, or the prefix of a pair of files, or use data.dir", path)
    if not path.parent.is_dir():
        raise InputError("does not exist", path)
    for candidate in find_candidates(path.parent, data):
        if path in candidate.tables:
            return CorpusFiles((path,), candidate.prefix, languages)
        members = [member for side in candidate.sides for group in side.values() for member in group]
        if candidate.prefix == str(path) or path in [*members, *candidate.trees[0], *candidate.trees[1]]:
            return candidate.files()
    if not path.is_file():
        raise InputError(f"does not exist, nor does {path.name}.{data.source}{listing(path.parent)}", path)
    return CorpusFiles((path,), str(unzipped(path).with_suffix("")), languages)


def _test_splits(corpora: list[CorpusFiles]) -> dict[str, list[CorpusFiles]]:
    if len(corpora) == 1:
        return {"test": corpora}
    stems = [files.stem for files in corpora]
    names = [stem if stem.startswith("test") else f"test-{stem}" for stem in stems]
    if len(set(names)) < len(names):
        names = [f"test{number}" for number in range(1, len(names) + 1)]
    return {name: [files] for name, files in zip(names, corpora, strict=True)}
