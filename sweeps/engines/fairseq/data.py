"""Our tokens as fairseq's. Its dictionary is our vocabulary, so both engines see the same pieces."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

import semnmt_core as core
from sweeps.engines.fairseq.process import Session

DICTIONARIES = ("dict.src.txt", "dict.tgt.txt")
_SPECIAL = (1, 3, 2)
"""fairseq's numbers for our padding, unknown and end tokens. Its 0 is a start token, so each piece's is one higher."""
_UNKNOWN = 1


def to_fairseq(tokens: np.ndarray) -> np.ndarray:
    return np.where(tokens < len(_SPECIAL), np.take(_SPECIAL, tokens, mode="clip"), tokens + 1).astype(np.int32)


def from_fairseq(tokens: Iterable[int], vocabulary: int) -> list[int]:
    """Without the tokens that are no text, such as any that a plug-in's task adds to the dictionary."""
    unknown = _SPECIAL[_UNKNOWN]
    return [_UNKNOWN if token == unknown else token - 1 for token in tokens if unknown <= token <= vocabulary]


def binarised(corpus: "core.Corpus", python: str | None) -> Path:
    """The cached folder that fairseq trains from. The test splits are not in it."""

    def build(folder: Path) -> None:
        pieces, train = corpus.pipeline.subwords.pieces, corpus.tokens.splits["train"]
        counts = sum(np.bincount(side.values, minlength=len(pieces)) for side in train.values())
        lines = [f"{piece} {count}\n" for piece, count in zip(pieces, np.asarray(counts), strict=True)]
        for name in DICTIONARIES:
            (folder / name).write_bytes("".join(lines[len(_SPECIAL) :]).encode())
        session = Session(python)
        for ours, theirs in {"train": "train", "dev": "valid"}.items():
            for tokens, language in (corpus.examples(ours).source, "src"), (corpus.examples(ours).target, "tgt"):
                np.savez(session.folder / "tokens.npz", values=to_fairseq(tokens.values), lengths=tokens.lengths)
                prefix = folder / f"{theirs}.src-tgt.{language}"
                session.call("binarise", tokens="tokens.npz", prefix=str(prefix), vocabulary=len(pieces) + 1)

    return core.stage("fairseq", core.key_of(corpus.tokens.key, corpus.pipeline.subwords.pieces), build)
