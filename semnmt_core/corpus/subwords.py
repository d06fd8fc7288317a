"""The vocabulary that both languages share, learnt and applied by SentencePiece."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sentencepiece

from semnmt_core.corpus.ragged import Ragged
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.errors import SettingError

PAD, UNKNOWN, END = 0, 1, 2
UNKNOWN_MARK = "⁇"
"""How SentencePiece writes `UNKNOWN`, as a word of its own."""
Side = Literal["source", "target"]
SIDES: tuple[Side, Side] = ("source", "target")

_WORD_START = "▁"
# SentencePiece would read that character in the text as a space, so a Unicode noncharacter stands in for it.
_STAND_IN = "\ufdd0"
_CHUNK_ROWS = 50_000


class Subwords:
    """Cuts lines of space-separated words into token ids, and back. No piece crosses a word boundary."""

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    @classmethod
    def learn(cls, columns: Iterable[pa.ChunkedArray], settings: DataSettings, mixed_scripts: bool = False) -> Self:
        """With `mixed_scripts`, a word such as `học_sinh|NOUN` can become one piece."""
        counts: Counter[str] = Counter()
        for column in columns:
            for _, words, distinct in _words(column):
                counts.update(dict(zip(distinct, np.bincount(words).tolist(), strict=True)))
        whole_words = settings.vocabulary == "word"
        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=(f"{word}\t{count}" for word, count in sorted(counts.items()) if word),
                input_format="tsv",
                model_writer=model,
                model_type=settings.vocabulary,
                vocab_size=settings.vocab_size,
                hard_vocab_limit=False,
                # With these two, no text is lost.
                normalization_rule_name="identity",
                byte_fallback=not whole_words,
                character_coverage=1.0 if whole_words else 0.9999,
                split_by_unicode_script=not mixed_scripts,
                split_by_number=not mixed_scripts,
                max_sentencepiece_length=32 if mixed_scripts else 16,
                pad_id=PAD,
                unk_id=UNKNOWN,
                eos_id=END,
                bos_id=-1,
                num_threads=1,
                minloglevel=2,
            )
        except (RuntimeError, ValueError) as error:
            if needed := re.search(r"smaller than required_chars. \d+ vs (\d+)", str(error)):
                raise SettingError("data.vocab_size", f"this corpus's characters need at least {needed[1]}") from None
            raise
        return cls(model.getvalue())

    def __len__(self) -> int:
        return self._processor.get_piece_size()

    @cached_property
    def pieces(self) -> list[str]:
        """The text of each token. `▁` marks the start of a word."""
        return self._processor.id_to_piece(list(range(len(self))))

    @cached_property
    def starts_word(self) -> np.ndarray:
        """Whether each token begins a word. Only a word vocabulary yields `UNKNOWN`, so that does."""
        starts = np.array([piece.startswith(_WORD_START) for piece in self.pieces])
        starts[UNKNOWN] = True
        return starts

    def encode(self, lines: pa.ChunkedArray | Sequence[str]) -> Ragged:
        """The token ids of each line, with no end token. Each distinct word is cut once."""
        column = lines if isinstance(lines, pa.ChunkedArray) else pa.chunked_array([lines], pa.string())
        parts = []
        for line_ends, words, distinct in _words(column):
            tokens = Ragged.from_lists(self._processor.encode(distinct, num_threads=1)).take(words)
            parts.append(Ragged(tokens.values, tokens.offsets[line_ends]))
        return Ragged.concatenate(parts)

    def word_numbers(self, tokens: Ragged) -> Ragged:
        """For each token, the position in its line of the word that it is a part of."""
        seen = np.concatenate([[0], np.cumsum(self.starts_word[tokens.values], dtype=np.int32)])
        numbers = seen[1:] - 1 - np.repeat(seen[tokens.offsets[:-1]], tokens.lengths)
        return Ragged(numbers.astype(np.int32), tokens.offsets)

    def decode(self, tokens: Sequence[int]) -> str:
        # A model may emit the byte of a line break, which would shift every later line of its output.
        return " ".join(self._processor.decode(list(tokens)).split()).replace(_STAND_IN, _WORD_START)


def _words(lines: pa.ChunkedArray) -> Iterator[tuple[np.ndarray, np.ndarray, list[str]]]:
    """For each run of lines: the lines' offsets into its words, each word's number, and the distinct words."""
    for start in range(0, len(lines), _CHUNK_ROWS):
        chunk = pc.replace_substring(lines.slice(start, _CHUNK_ROWS).combine_chunks(), _WORD_START, _STAND_IN)
        split = pc.split_pattern(chunk, " ")
        words = split.values.dictionary_encode()
        yield split.offsets.to_numpy(), words.indices.to_numpy(), words.dictionary.to_pylist()
