"""A knowledge graph's files, joined into numbered tables and cached."""

from collections.abc import Collection
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from semnmt_core.corpus.cache import file_digest, key_of, stage
from semnmt_core.corpus.demo import demo_folder
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.corpus.stages import read_tables, write_tables
from semnmt_core.errors import InputError, SettingError
from semnmt_core.knowledge.kg.files import Labels, label_of, read_labels, read_links, read_numbering, read_triples
from semnmt_core.knowledge.kg.settings import KgSettings
from semnmt_core.section import DEMO

_NAMES = pa.list_(pa.string())
_ENTITIES = pa.schema({"id": pa.string(), "degree": pa.int64(), "source": _NAMES, "target": _NAMES})
_COLUMNS = ("head", "relation", "tail")


@dataclass(frozen=True)
class Graph:
    key: str
    entities: pa.Table
    """Each entity's `id`, its `degree` in triples, and its labels in the `source` and `target` language."""
    triples: np.ndarray
    """[T, 3], sorted and distinct: the head's and tail's rows in `entities`, and between them a relation's number."""
    digests: dict[Path, str]
    """The SHA-256 of each file."""

    @classmethod
    def open(cls, own: KgSettings, data: DataSettings) -> Self:
        files = _Files.find(own, data)
        digests = {path: file_digest(path) for path in astuple(files) if path}
        key = key_of(list(map(digests.get, astuple(files))), own.columns, own.link_columns, own.encoding)
        tables = read_tables(stage("kg", key, lambda new: write_tables(new, _read(files, own))))
        return cls(key, tables["entities"], triples_array(tables["triples"]), digests)


def triples_table(triples: np.ndarray) -> pa.Table:
    return pa.table(dict(zip(_COLUMNS, triples.T.astype(np.int32), strict=True)))


def triples_array(table: pa.Table) -> np.ndarray:
    return np.stack([table[name].to_numpy() for name in _COLUMNS], axis=1).astype(np.int64)


@dataclass(frozen=True)
class _Files:
    triples: Path
    numbering: Path | None
    source: Path | None
    target: Path | None
    links: Path | None

    @classmethod
    def find(cls, own: KgSettings, data: DataSettings) -> Self:
        for name in ("triples", "source_labels", "target_labels", "links"):
            if (given := getattr(own, name)) and (name, given) != ("triples", DEMO) and not Path(given).is_file():
                raise SettingError(f"kg.{name}", f"{given} is not a file")
        triples = _find_triples(own, data)

        def file(given: str | None, beside: str) -> Path | None:
            return Path(given) if given else path if (path := triples.with_name(beside)).is_file() else None

        source = file(own.source_labels, f"kg.labels.{data.source}.tsv")
        target = file(own.target_labels, f"kg.labels.{data.target}.tsv")
        if own.bilingual and target is None:
            problem = f"the bilingual constraint needs it, or a kg.labels.{data.target}.tsv beside {triples}"
            raise SettingError("kg.target_labels", problem)
        return cls(triples, file(None, "entity2id.txt"), source, target, Path(own.links) if own.links else None)


def _find_triples(own: KgSettings, data: DataSettings) -> Path:
    if own.triples not in (None, DEMO):
        return Path(str(own.triples))
    folder = demo_folder() if own.triples or data.synthetic else data.dir and Path(data.dir)
    if not folder or not (folder / "kg.tsv").is_file():
        raise SettingError("kg.triples", "is needed, since the corpus's folder has no kg.tsv")
    return folder / "kg.tsv"


def _read(files: _Files, own: KgSettings) -> dict[str, pa.Table]:
    source = read_labels(files.source, own.encoding) if files.source else None
    triples = read_triples(files.triples, own.encoding, own.columns, source.names if source else ())
    places, ends = np.unique(triples.numbers[:, [0, 2]], return_inverse=True)
    relations = np.unique(triples.numbers[:, 1], return_inverse=True)[1]
    numbered = np.unique(np.stack([ends[:, 0], relations, ends[:, 1]], axis=1), axis=0)
    ids = [triples.symbols[place] for place in places]
    if triples.open_ke and files.numbering and not (source and source.numbered):
        numbering = read_numbering(files.numbering, own.encoding)
        # Labels may name entities by OpenKE's numbers instead.
        if source is None or not numbering.keys().isdisjoint(source.names):
            keys = {number: key for key, number in numbering.items()}
            _require(ids, keys.keys(), files.triples, files.numbering)
            ids = [keys[number] for number in ids]
    source = source or Labels({key: [label_of(key)] for key in ids})
    if source.numbered:
        _require(ids, source.names.keys(), files.triples, files.source)
    target = _target_names(files, own, source)
    heads = [ids[head] for head in np.unique(numbered[:, 0])]
    for path, names in ((files.source, source.names), (files.target, target)):
        if path and not any(map(names.get, heads)):
            hint = "check kg.columns, and kg.links if its ids are its own" if names is target else "check kg.columns"
            raise InputError(f"labels no head of {files.triples.name}, such as {heads[0]!r}; {hint}", path)
    labels = [[names.get(key, []) for key in ids] for names in (source.names, target)]
    entities = pa.table([ids, np.bincount(numbered[:, [0, 2]].ravel()), *labels], schema=_ENTITIES)
    return {"entities": entities, "triples": triples_table(numbered)}


def _target_names(files: _Files, own: KgSettings, source: Labels) -> dict[str, list[str]]:
    """The target labels, by the source labels' ids."""
    if files.target is None:
        return {}
    target = read_labels(files.target, own.encoding)
    if files.links is None:
        if target.numbered and (not source.numbered or len(target.names) != len(source.names)):
            problem = "does not name the same entities as the source labels, line for line; pair them in kg.links"
            raise InputError(problem, files.target)
        return target.names
    names: dict[str, list[str]] = {}
    for ours, theirs in read_links(files.links, own.encoding, own.link_columns, source, target):
        names.setdefault(ours, []).extend(target.names.get(theirs, []))
    return names


def _require(ids: list[str], known: Collection[str], triples: Path, listing: Path | None) -> None:
    if missing := next((key for key in ids if key not in known), None):
        raise InputError(f"has the entity {missing!r}, but {listing} has none of that number", triples)
