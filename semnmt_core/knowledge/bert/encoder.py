"""A frozen Hugging Face encoder. It is read from a local folder, and none of that folder's code is run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import torch
from torch import Tensor

from semnmt_core.corpus.cache import file_digest, key_of, stage
from semnmt_core.errors import InputError
from semnmt_core.hardware import Hardware
from semnmt_core.knowledge.annotation import require
from semnmt_core.knowledge.bert.download import locate, model_files

PIECES = pa.schema({"pieces": pa.list_(pa.int32()), "cut": pa.bool_(), "unknown": pa.int32()})
_LOCAL = {"local_files_only": True, "trust_remote_code": False}
_UNUSED_WEIGHTS = ("pooler.", "decoder.")
_HALF_MAX = torch.finfo(torch.float16).max


@dataclass(frozen=True)
class Encoder:
    """Opening one is cheap. Its tokeniser and its weights are loaded on first use, once in a process."""

    folder: Path
    revision: str
    digest: str
    """Of its files' contents."""
    width: int
    limit: int
    """The most pieces in a sentence, with the special ones."""
    segmented: bool
    """Whether it reads Vietnamese words with underscores, as PhoBERT and the models built on it do."""

    @classmethod
    def open(cls, model: str, revision: str = "") -> Self:
        require("bert", "BERT fusion", "transformers")
        folder, revision = locate(model, revision)
        files = model_files(folder)

        def inspect(new: Path) -> None:
            digest = key_of({path.name: file_digest(path) for path in files})
            config, tokenizer = _text_parts(folder, digest)
            # RoBERTa and its kin keep two positions for padding, and a tokeniser may state no limit at all.
            limit = min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", 514) - 2)
            facts = [digest, config.hidden_size, int(limit), type(tokenizer).__name__.startswith("Phobert")]
            (new / "facts.json").write_text(json.dumps(facts))

        stamps = [(path.absolute(), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return cls(
            folder, revision, *json.loads((stage("encoders", key_of(stamps), inspect) / "facts.json").read_text())
        )

    def cut(self, sentences: list[str]) -> pa.Table:
        """A row of `PIECES` for each sentence. One over the limit loses its end, but not its closing special piece."""
        config, tokenizer = _text_parts(self.folder, self.digest)
        unknown, rows = tokenizer.unk_token_id, []
        for sentence, pieces in zip(sentences, tokenizer(sentences, verbose=False)["input_ids"], strict=True):
            if cut := len(pieces) > self.limit:
                pieces = tokenizer(sentence, truncation=True, max_length=self.limit)["input_ids"]
            # Some tokenisers know more pieces than their model does, and some give none for a blank line.
            pieces = [piece if piece < config.vocab_size else unknown or 0 for piece in pieces] or [0]
            rows.append({"pieces": pieces, "cut": cut, "unknown": pieces.count(unknown)})
        return pa.Table.from_pylist(rows, PIECES)

    def spell(self, pieces: list[int]) -> list[str]:
        return _text_parts(self.folder, self.digest)[1].convert_ids_to_tokens(pieces)

    def states(self, pieces: Tensor, mask: Tensor, precision: str) -> Tensor:
        """The last layer's float16 states [B, M, W] for `pieces` [B, M], which are real where `mask` is true."""
        network = _network(self, Hardware.choose(precision, pieces.device))
        with torch.no_grad(), torch.autocast(pieces.device.type, enabled=False):
            states = network(input_ids=pieces, attention_mask=mask.long()).last_hidden_state
        return states.half().clamp_(-_HALF_MAX, _HALF_MAX)


def unload() -> None:
    """Free the memory that the weights take."""
    _network.cache_clear()
    torch.cuda.empty_cache()


@lru_cache(maxsize=4)
def _text_parts(folder: Path, digest: str) -> tuple[Any, Any]:
    with _loading(folder) as transformers:
        config = transformers.AutoConfig.from_pretrained(folder, **_LOCAL)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_LOCAL)
    # Given no tokeniser files, transformers makes one that turns every word into the unknown piece.
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)):
        raise InputError("has no tokeniser files; save the tokeniser beside the model (bert.model)", folder)
    return config, tokenizer


@lru_cache(maxsize=1)
def _network(encoder: Encoder, hardware: Hardware) -> Any:
    # Loading draws random numbers for weights that the files lack, and may happen in the middle of a seeded update.
    with _loading(encoder.folder) as transformers, torch.random.fork_rng([]):
        options = {"dtype": hardware.dtype, "output_loading_info": True, **_LOCAL}
        network, report = transformers.AutoModel.from_pretrained(encoder.folder, **options)
    if missing := sorted(name for name in report["missing_keys"] if not name.startswith(_UNUSED_WEIGHTS)):
        raise InputError(f"lacks {len(missing)} of the encoder's weights, such as {missing[0]}", encoder.folder)
    network = network.get_encoder() if network.config.is_encoder_decoder else network
    return network.to(hardware.device).eval().requires_grad_(False)


@contextmanager
def _loading(folder: Path) -> Iterator[Any]:
    """Gives transformers, without its list of the pre-training heads that go unused."""
    import transformers

    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except Exception as error:  # Each file format has errors of its own, and `tokenizers` raises bare ones.
        reason = "it needs code of its own, which semnmt never runs" if "trust_remote_code" in str(error) else error
        raise InputError(f"cannot be loaded as an encoder (bert.model): {reason}", folder) from error
    finally:
        transformers.logging.set_verbosity(verbosity)
