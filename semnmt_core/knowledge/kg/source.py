"""From a knowledge graph and text to each token's entity, and to each sentence's triples."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import permutations
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch

from semnmt_core.corpus.batches import Features
from semnmt_core.corpus.chunks import values
from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.split import Sidecar, Split
from semnmt_core.corpus.subwords import SIDES, UNKNOWN, Subwords
from semnmt_core.errors import InputError
from semnmt_core.knowledge.alignment import CHUNK_ROWS
from semnmt_core.knowledge.annotation import Annotator
from semnmt_core.knowledge.kg import vectors
from semnmt_core.knowledge.kg.graph import Graph, triples_array, triples_table
from semnmt_core.knowledge.kg.linking import (
    PLAIN,
    Linker,
    common_words,
    link_rows,
    part_entities,
    token_parts,
    unlinked,
)
from semnmt_core.knowledge.kg.module import Constraints, EntityVectors, KgModule
from semnmt_core.knowledge.kg.settings import KgSettings
from semnmt_core.knowledge.kg.spelling import learn_spellings, piece_matrix, spelt
from semnmt_core.knowledge.source import Columns, Rows, Source, Tables


class KgSource(Source[KgSettings]):
    """Its tables are `entities` (see `Graph`), `common_SIDE` and, as needed, `vectors`, `spellings` and `triples`."""

    def check_installed(self) -> None:
        # A fault in the files should show before another source spends hours on annotation.
        self.tables["entities"] = self._graph.entities

    def annotate(self, split: Split, annotator: Annotator) -> Sidecar:
        version = None if annotator.translating else [self._graph.key, self.own.match_case]
        pairs = list(zip(split.sources(), split.targets(), strict=True))
        return annotator.run("entities", version, pairs, partial(link_rows, self._linkers), CHUNK_ROWS)

    def encode_key(self) -> object:
        return self.own.constraint, self.own.aligned, self.own.vectors and self.own.model_dump(include=vectors.SETTINGS)

    def learn(self, train: Rows, subwords: Subwords) -> Tables:
        common = {side: common_words(self._graph.entities[side], train.split.table[side]) for side in SIDES}
        tables = {f"common_{side}": pa.table({"word": words}) for side, words in common.items()}
        train = _without_common(train, tables)
        if (part_entities(train.annotation["source"]).values == PLAIN).all():
            raise InputError("no training sentence names an entity of the graph; check kg.source_labels, kg.match_case")
        if self.own.constraint != "none":
            tables |= self._learn_constraints(train, subwords)
        if self.own.vectors:
            rows = vectors.entity_vectors(self._graph, self.own)
            tables["vectors"] = pa.table({"vector": pa.FixedSizeListArray.from_arrays(rows.ravel(), self.own.width)})
        return tables

    def encode(self, rows: Rows, subwords: Subwords) -> Columns:
        rows = _without_common(rows, self.tables)
        links, tokens = rows.annotation["source"], rows.tokens["source"]
        parts = token_parts(links, rows.words["source"], tokens, subwords)
        entities = np.append(part_entities(links).values, np.int32(PLAIN))[parts] + 1
        columns = {"entities": Ragged(entities, tokens.offsets)}
        return columns if self.own.constraint == "none" else columns | self._encode_constraints(rows)

    def coverage(self, rows: Rows, columns: Columns) -> dict[str, float]:
        linked, tokens = columns["entities"].values > 0, rows.tokens["source"].values
        measures, links = {}, _without_common(rows, self.tables).annotation
        for side in SIDES if self.own.bilingual else SIDES[:1]:
            parts = part_entities(links[side])
            named = np.unique(parts.owners()[parts.values != PLAIN])
            measures[f"{side} sentences with an entity %"] = 100 * len(named) / len(parts)
        measures["source tokens in an entity %"] = 100 * linked.sum() / max(len(linked), 1)
        if (unknown := tokens == UNKNOWN).any():
            measures["unknown source words in an entity %"] = 100 * linked[unknown].mean()
        if self.own.monolingual:
            measures["sentences with a triple's head %"] = _share(columns["heads"])
        if self.own.bilingual:
            measures["sentences with an aligned triple %"] = _share(columns["aligned"])
        return {name: float(value) for name, value in measures.items()}

    def content(self, train: Rows) -> Iterator[bytes]:
        yield self._graph.triples.tobytes()
        for side in SIDES:
            yield "\n".join(map("\t".join, values(self._graph.entities[side]))).encode()

    def digests(self) -> dict[Path, str]:
        return self._graph.digests

    def describe(self, rows: Rows, columns: Columns, row: int) -> str:
        links = unlinked(rows.annotation["source"][row : row + 1], self.tables["common_source"]["word"])[0].as_py()
        ids = self.tables["entities"]["id"]
        parts = zip(links["parts"], links["entities"], strict=True)
        return "; ".join(f"{text} = {ids[entity]}" for text, entity in parts if entity != PLAIN)

    def collate(self, rows: Rows, columns: Columns, index: np.ndarray, width: int) -> Features:
        arrays = {name: own.take(index).values for name, own in columns.items() if name != "entities"}
        if self.own.vectors:
            arrays["entities"] = columns["entities"].take(index).padded(width)
        return {name: torch.from_numpy(array).long() for name, array in arrays.items()}

    def module(self, subwords: Subwords) -> KgModule:
        own, width = self.own, self.settings.model.width
        entity_vectors = constraints = None
        if own.vectors:
            table = Ragged.from_arrow(self.tables["vectors"]["vector"]).values.reshape(-1, own.width)
            entity_vectors = EntityVectors(table, width)
        if own.constraint != "none":
            pieces = piece_matrix(self.tables["spellings"], self.settings.train.seed if own.shuffle else None)
            constraints = Constraints(own, triples_array(self.tables["triples"]), pieces, width)
        return KgModule(entity_vectors, constraints)

    @cached_property
    def _graph(self) -> Graph:
        """From the user's files, which a trained model never needs."""
        return Graph.open(self.own, self.settings.data)

    @cached_property
    def _linkers(self) -> list[Linker]:
        return [Linker(self.tables["entities"], side, self.own.match_case) for side in SIDES]

    def _learn_constraints(self, train: Rows, subwords: Subwords) -> Tables:
        """Keep the triples whose ends have word embeddings, of the relations that training can reach."""
        spellings = learn_spellings(self._graph.entities, train, subwords)
        triples = self._graph.triples
        triples = triples[spelt(spellings, "source")[triples[:, [0, 2]]].all(1)]
        reached = np.unique(triples[spellings["source_seen"].to_numpy()[triples[:, 0]], 1])
        if not len(reached):
            problem = "no training sentence names the head of a triple whose two ends are in the vocabulary"
            raise InputError(f"kg.constraint has nothing to act on: {problem}")
        triples = triples[np.isin(triples[:, 1], reached)]
        triples[:, 1] = np.searchsorted(reached, triples[:, 1])
        return {"spellings": spellings, "triples": triples_table(triples)}

    def _encode_constraints(self, rows: Rows) -> Columns:
        """Each row's `heads` and `aligned`, as `Constraints` takes them."""
        triples = triples_array(self.tables["triples"])
        source, target = (part_entities(rows.annotation[side]).to_arrow().to_pylist() for side in SIDES)
        heads = set(np.unique(triples[:, 0]).tolist())
        columns = {"heads": Ragged.from_lists([sorted(heads.intersection(own)) for own in source])}
        if self.own.bilingual:
            shared = [sorted(set(ours).intersection(theirs)) for ours, theirs in zip(source, target, strict=True)]
            columns["aligned"] = Ragged.from_lists(self._align(triples, shared))
            if rows.split.name == "train" and not len(columns["aligned"].values):
                ends = "the head" if self.own.aligned == "head" else "both ends"
                problem = f"no training pair names {ends} of a triple that has labels in both languages"
                raise InputError(f"the bilingual constraint has nothing to act on: {problem}")
        return columns

    def _align(self, triples: np.ndarray, shared: list[list[int]]) -> list[list[int]]:
        """`shared` are the entities that each row names on both sides."""
        usable = np.flatnonzero(spelt(self.tables["spellings"], "target")[triples[:, [0, 2]]].all(1))
        if self.own.aligned == "head":
            heads = set(triples[usable, 0].tolist())
            return [sorted(heads.intersection(own)) for own in shared]
        between = defaultdict(list)
        for number, (head, _, tail) in zip(usable.tolist(), triples[usable].tolist(), strict=True):
            between[head, tail].append(number)
        return [[number for pair in permutations(own, 2) for number in between.get(pair, ())] for own in shared]


def _without_common(rows: Rows, tables: Tables) -> Rows:
    """Links depend on no training text, so that they are cached once. Only here does that text correct them."""
    links = {side: unlinked(rows.annotation[side], tables[f"common_{side}"]["word"]) for side in SIDES}
    return replace(rows, annotation=pa.table(links))


def _share(column: Ragged) -> float:
    """The percentage of rows that are not empty."""
    return 100 * np.count_nonzero(column.lengths) / len(column)
