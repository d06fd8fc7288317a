"""AMR graphs for a split's source sentences: from a file, or else from one of amrlib's Transformer parsers."""

import importlib.util
import json
import logging
import re
from functools import cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from semnmt_core.corpus.amr import AMR, MalformedGraphError, parse_graph
from semnmt_core.corpus.cache import file_digest, has_stage
from semnmt_core.corpus.fetch import fetch
from semnmt_core.corpus.languages import language_of
from semnmt_core.corpus.split import Sidecar, Split
from semnmt_core.errors import InputError
from semnmt_core.knowledge.annotation import Annotator, require

PUBLISHED = "amrlib-parser"
"""The parser's name in the catalogue of downloads."""
FAILED, TRUNCATED = "failed", "truncated"
PARSED = pa.schema([*AMR.schema, ("flag", pa.string())])
"""`flag` is empty, `FAILED` or `TRUNCATED`."""

_MODULES = ("amrlib", "unidecode")
_META = "amrlib_meta.json"
# An interruption loses one chunk: seconds on a GPU, minutes on a CPU.
_CHUNK_ROWS = 256
_BATCH_ROWS = {"cpu": 12, "cuda": 32}
_STRING = re.compile(r'"[^"]*"')
_CLITIC = re.compile(r"(?<=\w) (?=(?:'(?:s|t|d|m|re|ve|ll)|n't)\b)", re.IGNORECASE)


def parse_split(split: Split, annotator: Annotator, language: str, parser: str | None) -> Sidecar:
    """One row of `PARSED` for each sentence. `parser` is a model folder, or `PUBLISHED`, which may be downloaded.

    With None, the published parser is used only if it has been downloaded.
    """
    if parser in (None, PUBLISHED) and language_of(language) != "en":
        raise InputError(f"{_missing(split, annotator)}, and amrlib's parser reads only English, not {language}")
    if parser is None and not has_stage("downloads", PUBLISHED):
        raise InputError(_choices(split, annotator))
    require("amr", f"{_missing(split, annotator)}, and parsing the sentences", *_MODULES)
    parser = parser or PUBLISHED
    folder = _checked(_folder(parser))
    version = PUBLISHED if parser == PUBLISHED else [_digest(path, path.stat().st_mtime_ns) for path in _files(folder)]
    return annotator.run("amr", version, split.sources(), partial(_parse, parser), _CHUNK_ROWS, heavy=True)


def read_candidates(candidates: list[str], clipped: bool) -> dict[str, Any]:
    """A row of `PARSED` from a sentence's beam of generated texts, best first.

    amrlib closes whatever brackets the model left open, so a graph that was cut short shows only in these texts.
    """
    from amrlib.models.parse_xfm.penman_serializer import PenmanDeSerializer

    for text in candidates:
        try:
            graph = parse_graph(PenmanDeSerializer(text).get_graph_string() or "")
        except MalformedGraphError:
            continue
        bare = _STRING.sub("", text)
        return graph | {"flag": TRUNCATED if clipped or bare.count("(") > bare.count(")") else ""}
    return _blank(FAILED)


def _parse(parser: str, sentences: list[str]) -> pa.Table:
    model = _load(parser)
    # The parsers learnt from raw text, so a tokenised "don 't" is joined again.
    distinct = {sentence: _CLITIC.sub("", sentence) for sentence in sentences if sentence}
    rows = {"": _blank("")}
    if texts := list(distinct.values()):
        generated = iter(model.parse_sents(texts, add_metadata=False))
        for sentence, ids in zip(distinct, model.tokenizer(texts, verbose=False)["input_ids"], strict=True):
            beam = [next(generated) for _ in range(model.num_ret_seq)]
            rows[sentence] = read_candidates(beam, len(ids) > model.max_sent_len)
    return pa.Table.from_pylist([rows[sentence] for sentence in sentences], PARSED)


def _blank(flag: str) -> dict[str, Any]:
    return {**(AMR.blank or {}), "flag": flag}


@cache
def _load(parser: str) -> Any:
    import torch
    from amrlib.models.model_factory import load_inference_model

    # They log a line for each flaw in each candidate; the flags say what matters.
    for name in ("amrlib", "penman"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    folder, device = _folder(parser), "cuda" if torch.cuda.is_available() else "cpu"
    # A folder with no tokeniser of its own names a pretrained one in its configuration.
    tokeniser = {"tok_name_or_path": str(folder)} if (folder / "tokenizer_config.json").exists() else {}
    try:
        model = load_inference_model(
            str(folder), device=device, batch_size=_BATCH_ROWS[device], ret_raw_gen=True, **tokeniser
        )
    except Exception as error:  # Each of amrlib, transformers, safetensors and torch has its own.
        raise InputError(f"amrlib cannot load this parser: {error}", folder) from error
    # BART's default forbids any three tokens to recur, as `) ) )` must.
    model.model.generation_config.no_repeat_ngram_size = 0
    return model


def _folder(parser: str) -> Path:
    return fetch(PUBLISHED) if parser == PUBLISHED else Path(parser)


def _checked(folder: Path) -> Path:
    """amrlib imports and calls whatever the folder's metadata names, so only its own Transformer parsers pass."""
    try:
        meta = json.loads((folder / _META).read_bytes())
        kind = meta["inference_module"], meta["inference_class"]
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"graph.parser should be a folder with amrlib's {_META}, or {PUBLISHED}", folder) from None
    if kind not in ((".parse_xfm.inference", "Inference"), (".parse_t5.inference", "Inference")):
        raise InputError(f"graph.parser should be a parse_xfm or parse_t5 model, but this is {kind[0]}", folder)
    return folder


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file())


@cache
def _digest(path: Path, modified: int) -> str:
    """Hundreds of megabytes are read once for all splits and trials, unless they change."""
    return file_digest(path)


def _missing(split: Split, annotator: Annotator) -> str:
    if annotator.translating:
        return "this model reads AMR graphs, but none were given with --amr"
    return f"graph.source is amr, but there is no {split.name}.amr"


def _choices(split: Split, annotator: Annotator) -> str:
    install = "" if all(map(importlib.util.find_spec, _MODULES)) else "pip install '.[amr]' && "
    lines = [
        f"{_missing(split, annotator)}. Either:",
        "  - give the file, with one graph for each sentence;",
        f"  - or, to parse the sentences with amrlib's model (492 MB), run: {install}semnmt fetch {PUBLISHED}",
    ]
    return "\n".join(
        lines + ["  - or set graph.parser to the folder of an amrlib model."] * (not annotator.translating)
    )
