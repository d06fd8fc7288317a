"""From AMR graphs or dependency trees to batches of numbered nodes and edges."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semnmt_core.corpus.amr import AMR
from semnmt_core.corpus.batches import Features
from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.split import Sidecar, Split
from semnmt_core.corpus.subwords import Subwords
from semnmt_core.errors import InputError
from semnmt_core.knowledge.annotation import Annotator
from semnmt_core.knowledge.graph.joined import join_graphs
from semnmt_core.knowledge.graph.module import GraphModule
from semnmt_core.knowledge.graph.parser import FAILED, TRUNCATED, parse_split
from semnmt_core.knowledge.graph.settings import GraphSettings
from semnmt_core.knowledge.source import Columns, Rows, Source, Tables
from semnmt_core.knowledge.symbols import learn_symbols, number_symbols
from semnmt_core.knowledge.trees import annotate_trees
from semnmt_core.settings import Settings


class GraphSource(Source[GraphSettings]):
    reads_tokens = False

    def __init__(self, own: GraphSettings, settings: Settings) -> None:
        super().__init__(own, settings)
        self._split_by_has_file: dict[bool, str] = {}

    def annotate(self, split: Split, annotator: Annotator) -> Sidecar:
        language = self.settings.data.source
        if not self._amr:
            return annotate_trees(split, annotator, language, self.own.tree_parser)
        given = split.sidecar(".amr", AMR)
        if not (annotator.translating or self.own.parser):
            self._refuse_mixture(split.name, given is not None)
        return given or parse_split(split, annotator, language, self.own.parser)

    def encode_key(self) -> object:
        return self.own.source, self.own.senses, self.own.min_count

    def learn(self, train: Rows, subwords: Subwords) -> Tables:
        return {
            "concepts": learn_symbols(self._nodes(train), self.own.min_count, self._concepts),
            "labels": learn_symbols(train.annotation["labels"], self.own.min_count, self._labels),
        }

    def encode(self, rows: Rows, subwords: Subwords) -> Columns:
        nodes = number_symbols(self._nodes(rows), self.tables["concepts"], self._concepts)
        labels = number_symbols(rows.annotation["labels"], self.tables["labels"], self._labels)
        heads = Ragged.from_arrow(rows.annotation["heads"])
        if self._amr:
            return {
                "nodes": nodes,
                "heads": heads,
                "tails": Ragged.from_arrow(rows.annotation["tails"]),
                "labels": labels,
            }
        # A tree has an edge to each word but the root.
        attached = heads.values >= 0
        counts = np.bincount(heads.owners()[attached], minlength=len(heads))
        edges = {"heads": heads.values, "tails": heads.places().astype(np.int32), "labels": labels.values}
        return {"nodes": nodes} | {
            name: Ragged.from_lengths(values[attached], counts) for name, values in edges.items()
        }

    def coverage(self, rows: Rows, columns: Columns) -> dict[str, float]:
        nodes = columns["nodes"]
        measures = {
            "nodes a graph": len(nodes.values) / len(nodes),
            "edges a graph": len(columns["heads"].values) / len(nodes),
            "known concepts %": 100 * np.count_nonzero(nodes.values) / max(len(nodes.values), 1),
        }
        if "flag" in rows.annotation.column_names:
            flags = rows.annotation["flag"].to_pylist()
            measures |= {f"{flag} parses": flags.count(flag) for flag in (FAILED, TRUNCATED)}
        return measures

    def describe(self, rows: Rows, columns: Columns, row: int) -> str:
        nodes, labels = self._nodes(rows)[row].as_py(), rows.annotation["labels"][row].as_py()
        heads, tails = columns["heads"][row], columns["tails"][row]
        labels = labels if self._amr else [labels[tail] for tail in tails]
        edges = [
            f"{nodes[head]} :{label} {nodes[tail]}" for head, label, tail in zip(heads, labels, tails, strict=True)
        ]
        flag = rows.annotation["flag"][row].as_py() if "flag" in rows.annotation.column_names else ""
        return f"({flag} parse) " * bool(flag) + "; ".join(edges or nodes)

    def collate(self, rows: Rows, columns: Columns, index: np.ndarray, width: int) -> Features:
        return join_graphs(**{name: columns[name].take(index) for name in ("nodes", "heads", "tails", "labels")})

    def module(self, subwords: Subwords) -> GraphModule:
        return GraphModule(
            self.own, self.settings.model, len(self.tables["concepts"]) + 1, len(self.tables["labels"]) + 1
        )

    @property
    def _amr(self) -> bool:
        return self.own.source == "amr"

    def _refuse_mixture(self, split: str, has_file: bool) -> None:
        """A forgotten file must not have a model trained on one annotator's graphs and scored on another's."""
        splits = self._split_by_has_file
        splits[has_file] = split
        if len(splits) == 2:
            raise InputError(
                f"there is a {splits[True]}.amr, but no {splits[False]}.amr. Add it or, to parse only the splits "
                "that have no file, set graph.parser"
            )

    def _nodes(self, rows: Rows) -> pa.ChunkedArray:
        return rows.annotation["nodes" if self._amr else "words"]

    def _concepts(self, nodes: pa.Array) -> pa.Array:
        nodes = pc.utf8_lower(nodes)
        return pc.replace_substring_regex(nodes, r"(\pL)-\d\d+$", r"\1") if self._amr and not self.own.senses else nodes

    def _labels(self, labels: pa.Array) -> pa.Array:
        return labels if self.own.senses else pc.replace_substring_regex(labels, r"\d+", "")
