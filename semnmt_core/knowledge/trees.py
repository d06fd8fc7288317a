"""Dependency trees for a split's source sentences: from a CoNLL-U file, or else from spaCy."""

from functools import cache, partial
from importlib import metadata
from pathlib import Path
from typing import Any

import pyarrow as pa

from semnmt_core.corpus.cache import file_digest
from semnmt_core.corpus.languages import language_of
from semnmt_core.corpus.split import Sidecar, Split
from semnmt_core.corpus.trees import CONLLU
from semnmt_core.errors import InputError
from semnmt_core.knowledge.annotation import Annotator

_GENRES = {"web": "en zh", "news": "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk"}
SMALL_MODELS = {code: f"{code}_core_{genre}_sm" for genre, codes in _GENRES.items() for code in codes.split()}


def annotate_trees(split: Split, annotator: Annotator, language: str, parser: str | None) -> Sidecar:
    """One tree for each source sentence, in the columns of `CONLLU`. A blank sentence has no words.

    `parser` is a spaCy model's name or folder, or None for the language's small model. The tree's words are the
    file's or the parser's own; `align` matches them to the model's tokens.
    """
    suffix = f".{language}.conllu"
    if (given := split.sidecar(suffix, CONLLU)) is not None:
        return given
    missing = f"there is no {split.name}{suffix} to read dependency trees from"
    parser = parser or SMALL_MODELS.get(language_of(language))
    if parser is None:
        raise InputError(f"{missing}, and spaCy has no model for {language}. Add the file, or name a parser")
    spacy, installed = _version("spacy"), _version(parser)
    if not installed and not Path(parser).is_dir() and not parser.isidentifier():
        raise InputError(f"{missing}, and the parser {parser} is not a folder")
    steps = [] if spacy else ["pip install '.[spacy]'"]
    if not installed and not Path(parser).is_dir():
        steps.append(f"python -m spacy download {parser}")
    if steps:
        raise InputError(f"{missing}. Add it or, to parse with spaCy, run in semnmt's folder: {' && '.join(steps)}")
    # A folder that is trained again keeps its name and its version number.
    model = [parser, installed] if installed else list(map(file_digest, _files(Path(parser))))
    return annotator.run("trees", [spacy, model], split.sources(), partial(_parse, parser), heavy=True)


def _version(package: str) -> str | None:
    try:
        return metadata.version(package) if package.isidentifier() else None
    except metadata.PackageNotFoundError:
        return None


def _files(folder: Path) -> list[Path]:
    if not (folder / "config.cfg").is_file():
        raise InputError("is not a spaCy model: it has no config.cfg", folder)
    return sorted(path for path in folder.rglob("*") if path.is_file())


@cache
def _load(parser: str) -> Any:
    import spacy

    try:
        pipeline = spacy.load(parser, exclude=["ner", "lemmatizer", "senter", "sentencizer"])
    except (OSError, ValueError, ImportError, AttributeError) as error:
        raise InputError(f"spaCy cannot load the parser {parser}: {error}") from error
    if not any("token.head" in pipeline.get_pipe_meta(name).assigns for name in pipeline.pipe_names):
        raise InputError(f"the spaCy model {parser} has no dependency parser")
    return pipeline


def _parse(parser: str, sentences: list[str]) -> pa.Table:
    from spacy.tokens import Doc

    pipeline = _load(parser)
    words = ([token.text for token in pipeline.make_doc(line) if not token.is_space] for line in sentences)
    # Left to find sentences for itself, the parser gives a tenth of lines several roots.
    docs = (Doc(pipeline.vocab, own, sent_starts=[place == 0 for place in range(len(own))]) for own in words)
    return pa.Table.from_pylist([_tree(doc) for doc in pipeline.pipe(docs, batch_size=128)], CONLLU.schema)


def _tree(doc: Any) -> dict[str, list[Any]]:
    heads, labels = [token.head.i for token in doc], [token.dep_ for token in doc]
    roots = [word for word, head in enumerate(heads) if head == word]
    for word in roots:
        heads[word], labels[word] = (-1, "root") if word == roots[0] else (roots[0], "dep")
    tags = [token.pos_ or token.tag_ or "_" for token in doc]
    return {"words": [token.text for token in doc], "tags": tags, "labels": labels, "heads": heads}
