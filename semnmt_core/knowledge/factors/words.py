"""A source sentence's words and their parts of speech: from a CoNLL-U file, from underthesea or from spaCy."""

from importlib import metadata
from itertools import islice

import pyarrow as pa

from semnmt_core.corpus.languages import language_of
from semnmt_core.corpus.split import Sidecar, Split
from semnmt_core.corpus.trees import CONLLU
from semnmt_core.knowledge.annotation import Annotator, require
from semnmt_core.knowledge.trees import annotate_trees

_SCHEMA = pa.schema([CONLLU.schema.field("words"), CONLLU.schema.field("tags")])
# CoNLL-U files hold universal tags, and a model that was trained on those must be able to translate raw text.
_VLSP_TAGS = {
    "NOUN": "N Nc Nu Ny",
    "PROPN": "Np",
    "VERB": "V Vy",
    "ADJ": "A",
    "ADV": "R",
    "PRON": "P",
    "DET": "L",
    "NUM": "M",
    "ADP": "E",
    "CCONJ": "C",
    "PART": "T Z",
    "INTJ": "I",
    "PUNCT": "CH",
}
_UNIVERSAL = {tag: universal for universal, tags in _VLSP_TAGS.items() for tag in tags.split()}


def annotate_words(split: Split, annotator: Annotator, language: str, parser: str | None = None) -> Sidecar:
    """The columns `words` and `tags`. A word of several syllables has spaces or underscores in it."""
    suffix = f".{language}.conllu"
    if parser or language_of(language) != "vi":
        found = annotate_trees(split, annotator, language, parser)
    elif (given := split.sidecar(suffix, CONLLU)) is not None:
        found = given
    else:
        require("vietnamese", f"with no {split.name}{suffix}, finding Vietnamese words", "underthesea")
        found = annotator.run("vietnamese-words", metadata.version("underthesea"), split.sources(), _tag, heavy=True)
    return Sidecar(found.table.select(_SCHEMA.names), found.key)


def joined(word: str) -> str:
    """A word as segmented text has it."""
    return word.replace(" ", "_")


def _tag(sentences: list[str]) -> pa.Table:
    return pa.Table.from_pylist(list(map(_tag_sentence, sentences)), _SCHEMA)


def _tag_sentence(sentence: str) -> dict[str, list[str]]:
    from underthesea import pos_tag
    from underthesea.pipeline.word_tokenize.regex_tokenize import tokenize

    # The tagger respells syllables (hoà as hòa, nghành as ngành), so its words only say where to cut the sentence.
    tagged = pos_tag(sentence)
    syllables = iter(" ".join(tokenize(sentence, use_token_normalize=False)).split())
    letters = (place for place, letter in enumerate(sentence) if letter != " ")
    words, tags = [], []
    for word, tag in tagged:
        if places := list(islice(letters, sum(map(len, islice(syllables, len(word.split())))))):
            words.append(sentence[places[0] : places[-1] + 1])
            tags.append(_UNIVERSAL.get(tag, "X"))
    return {"words": words, "tags": tags}
