"""The cached stages after the text: rewritten words, subwords, and each source's features.

Each is keyed by the stage before it and the settings that it reads, so trials share whatever they can.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from semnmt_core.corpus.cache import key_of, read_table, stage, write_table
from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.corpus.split import Sidecar
from semnmt_core.corpus.subwords import SIDES, Side, Subwords
from semnmt_core.corpus.text import Text
from semnmt_core.knowledge.source import Columns, Rows, Source, cache_name
from semnmt_core.pipeline import rewritten

Annotations = Mapping[str, Sidecar | None]
"""One source's annotation of each split."""


@dataclass(frozen=True)
class Words:
    key: str
    splits: dict[str, pa.Table]
    mixed_scripts: bool = False


@dataclass(frozen=True)
class Tokens:
    key: str
    subwords: Subwords
    splits: dict[str, dict[Side, Ragged]]


@dataclass(frozen=True)
class Encoded:
    splits: dict[str, tuple[Rows, Columns]]
    coverage: dict[str, dict[str, float]]


def words_stage(name: str, source: Source[Any], text: Text, annotations: Annotations, words: Words) -> Words:
    """Apply the source's text seam, and give it the tables that it learns for that."""
    if source.rewrite_key() is None:
        return words

    def build(folder: Path) -> None:
        rows = {split: _rows(split, text, annotations, words, {}) for split in text.splits}
        source.tables = source.learn_words(rows["train"])
        write_tables(folder / "tables", source.tables)
        write_tables(folder / "splits", {split: rewritten(source, rows[split]) for split in rows})

    key = key_of(words.key, cache_name(name), source.rewrite_key(), _keys(annotations))
    folder = stage("words", key, build)
    source.tables = read_tables(folder / "tables")
    return Words(key, read_tables(folder / "splits"), words.mixed_scripts or source.mixes_scripts)


def tokens_stage(settings: DataSettings, words: Words) -> Tokens:
    def build(folder: Path) -> None:
        subwords = Subwords.learn(words.splits["train"].columns, settings, words.mixed_scripts)
        (folder / "subwords.model").write_bytes(subwords.model)
        for split, table in words.splits.items():
            _write_columns(folder / "splits", split, {side: subwords.encode(table[side]) for side in SIDES})

    key = key_of(words.key, settings.vocabulary, settings.vocab_size)
    folder = stage("subwords", key, build)
    tables = read_tables(folder / "splits")
    splits = {split: {side: Ragged.from_arrow(table[side]) for side in SIDES} for split, table in tables.items()}
    return Tokens(key, Subwords((folder / "subwords.model").read_bytes()), splits)


def features_stage(
    name: str, source: Source[Any], text: Text, annotations: Annotations, words: Words, tokens: Tokens
) -> Encoded:
    """Turn the source's annotations into numbers, and give it the tables that it learns for that."""
    rows = {split: _rows(split, text, annotations, words, tokens.splits[split]) for split in text.splits}

    def build(folder: Path) -> None:
        learnt = source.learn(rows["train"], tokens.subwords)
        write_tables(folder / "tables", learnt)
        source.tables |= learnt
        coverage = {}
        for split in rows:
            columns = source.encode(rows[split], tokens.subwords)
            coverage[split] = source.coverage(rows[split], columns)
            _write_columns(folder / "splits", split, columns)
        (folder / "coverage.json").write_text(json.dumps(coverage))

    folder = stage("features", key_of(tokens.key, cache_name(name), source.encode_key(), _keys(annotations)), build)
    source.tables |= read_tables(folder / "tables")
    splits = {
        split: (rows[split], {column: Ragged.from_arrow(table[column]) for column in table.column_names})
        for split, table in read_tables(folder / "splits").items()
    }
    return Encoded(splits, json.loads((folder / "coverage.json").read_text()))


def write_tables(folder: Path, tables: Mapping[str, pa.Table]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        write_table(folder / f"{name}.arrow", table.schema, [table])


def read_tables(folder: Path) -> dict[str, pa.Table]:
    return {path.stem: read_table(path) for path in sorted(folder.glob("*.arrow"))}


def _write_columns(folder: Path, split: str, columns: Columns) -> None:
    write_tables(folder, {split: pa.table({name: column.to_arrow() for name, column in columns.items()})})


def _rows(split: str, text: Text, annotations: Annotations, words: Words, tokens: dict[Side, Ragged]) -> Rows:
    sidecar = annotations[split]
    return Rows(text.splits[split], sidecar.table if sidecar else None, words.splits[split], tokens)


def _keys(annotations: Annotations) -> dict[str, str]:
    return {split: sidecar.key for split, sidecar in annotations.items() if sidecar}
