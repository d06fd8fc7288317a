"""From the training text's trees to starting embeddings."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import torch
from torch.nn import functional as F

from semnmt_core.corpus.chunks import values
from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.split import Sidecar, Split
from semnmt_core.corpus.subwords import PAD, SIDES, Subwords
from semnmt_core.knowledge.alignment import align
from semnmt_core.knowledge.annotation import Annotator
from semnmt_core.knowledge.source import Columns, Rows, Source, Tables
from semnmt_core.knowledge.syntax.cbow import Contexts, cbow
from semnmt_core.knowledge.syntax.closeness import closest_words, scrambled
from semnmt_core.knowledge.syntax.module import SyntaxModule
from semnmt_core.knowledge.syntax.settings import SyntaxSettings
from semnmt_core.knowledge.trees import annotate_trees

if TYPE_CHECKING:
    from semnmt_core.model import Model

# Not `train.seed`: like any pretrained vectors, these are learnt once and shared by every seed.
_SEED = 0


class SyntaxSource(Source[SyntaxSettings]):
    training_tables = frozenset({"vectors"})

    def annotate(self, split: Split, annotator: Annotator) -> Sidecar | None:
        if self.own.pretrain != "dependency" or split.name != "train":
            return None
        return annotate_trees(split, annotator, self.settings.data.source, self.own.parser)

    def encode_key(self) -> object:
        own = self.own
        trees = (own.closest, own.directed, own.shuffle) if own.pretrain == "dependency" else None
        return None if own.pretrain == "none" else (self.settings.model.width, own.window, own.epochs, trees)

    def learn(self, train: Rows, subwords: Subwords) -> Tables:
        if self.own.pretrain == "none":
            return {}
        width, random = self.settings.model.width, np.random.default_rng(_SEED)
        vectors = cbow(self.contexts(train, subwords), len(subwords), width, self.own.epochs, random)
        seen = np.flatnonzero(np.bincount(train.tokens["source"].values))
        column = pa.FixedSizeListArray.from_arrays(vectors[seen].ravel(), width)
        return {"vectors": pa.table({"token": seen, "vector": column})}

    def contexts(self, rows: Rows, subwords: Subwords) -> Contexts:
        """Each token's window and, with trees, the first token of each of the words closest to its own word."""
        tokens = rows.tokens["source"]
        extra = np.full((len(tokens.values), 0 if rows.annotation is None else self.own.closest), PAD, np.int32)
        if rows.annotation is not None:
            heads = Ragged.from_arrow(rows.annotation["heads"])
            if self.own.shuffle:
                heads = scrambled(heads, np.random.default_rng(_SEED))
            found = align(rows.annotation["words"], rows.words["source"], tokens, subwords)
            places = np.flatnonzero(found.words.values >= 0)
            owners = tokens.owners()[places]
            first_words, first_tokens = heads.offsets[owners], tokens.offsets[owners]
            for rank, closest in enumerate(closest_words(heads, self.own.closest, self.own.directed).T):
                words = closest[first_words + found.words.values[places]]
                others = first_tokens + found.tokens.values[first_words + words]
                # A token that spans two words must not be asked to predict itself.
                usable = (words >= 0) & (others != places)
                extra[places[usable], rank] = tokens.values[others[usable]]
        return Contexts(tokens, self.own.window, extra)

    def coverage(self, rows: Rows, columns: Columns) -> dict[str, float]:
        if rows.annotation is None:
            return {}
        heads = Ragged.from_arrow(rows.annotation["heads"])
        far = (heads.values >= 0) & (abs(heads.values - heads.places()) > self.own.window)
        return {
            "words a tree": len(heads.values) / len(heads),
            "heads outside the window %": 100 * np.count_nonzero(far) / max(len(far), 1),
        }

    def content(self, train: Rows) -> Iterator[bytes]:
        if train.annotation is not None:
            yield Ragged.from_arrow(train.annotation["heads"]).values.tobytes()
            yield from (("\t".join(words) + "\n").encode() for words in values(train.annotation["words"]))

    def describe(self, rows: Rows, columns: Columns, row: int) -> str:
        if rows.annotation is None:
            return ""
        words, heads = rows.annotation["words"][row].as_py(), rows.annotation["heads"][row].as_py()
        closest = closest_words(Ragged.from_lists([heads]), self.own.closest, self.own.directed)
        return "; ".join(
            f"{word} ({' '.join(words[other] for other in others if other >= 0)})"
            for word, others in zip(words, closest, strict=True)
        )

    def module(self, subwords: Subwords) -> SyntaxModule:
        sides = {"none": (), "source": SIDES[:1], "both": SIDES}[self.own.lstm_positions]
        return SyntaxModule(self.settings.model.width, sides)

    def initialise(self, model: "Model", subwords: Subwords) -> None:
        # A warm start has trained embeddings, which the rest of its weights depend on.
        if self.own.pretrain == "none" or self.settings.flat()["bert.warm_start"]:
            return
        table = self.tables["vectors"]
        vectors = torch.tensor(table["vector"].combine_chunks().flatten().to_numpy()).view(len(table), -1)
        # Negative sampling moves all vectors one way, and by frequency. Random embeddings are centred, of length 1.
        model.embedding.weight[torch.tensor(table["token"].to_numpy())] = F.normalize(vectors - vectors.mean(0))
