"""The `data` section."""

import codecs
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from semnmt_core.errors import SettingError
from semnmt_core.section import DEMO, Location, Section


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _corpora(value: Any) -> Any:
    return [{"path": item} if isinstance(item, str) else item for item in _listed(value)]


def _columns(value: Any) -> Any:
    columns = [str(column).strip() for column in (value.split(",") if isinstance(value, str) else _listed(value))]
    if len(columns) == 1 or len(set(columns)) < len(columns):
        raise ValueError("should name the source column, then a different target column")
    return columns


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("should be a text encoding that Python knows, such as utf-16, cp1252 or gb18030") from None
    return codecs.lookup(name).name


class CorpusPaths(Section):
    """Where one corpus lies. A plain string stands for `path`."""

    path: Location | None = None
    """A file that holds both languages, or what comes before `.LANG` in the names of a pair of files."""
    source: Location | None = None
    """The source file of a pair with any names."""
    target: Annotated[tuple[Location, ...], BeforeValidator(_listed)] = ()
    """Its target file, or one file for each reference."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if not bool(self.source) == bool(self.target) != bool(self.path):
            raise ValueError("should be a path, or a `source` and a `target`")
        return self


Corpora = Annotated[tuple[CorpusPaths, ...], BeforeValidator(_corpora)]
Language = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]
Switch = bool | Literal["auto"]


class DataSettings(Section):
    dir: Location | None = None
    """The folder that holds `SPLIT.LANG` files or an unsplit corpus; or `demo`, the built-in synthetic corpus.
    If unset, the corpus comes from `data.fetch`, from `data.train`, or else is `demo`."""
    fetch: Literal["none", "iwslt15-en-vi", "multi30k"] = "none"
    """A public corpus to download on first use, if `data.dir` is unset."""
    source: Language
    """The source language's code."""
    target: Language
    """The target language's code."""
    train: Corpora = ()
    """Training corpora, in place of the folder's. Each is a file, a prefix of `.LANG` files, or
    `{source: FILE, target: FILE}`."""
    dev: Corpora = ()
    """The dev corpus, in place of the folder's. Its `target` may list several references."""
    test: Corpora = ()
    """Test corpora, in place of the folder's. Each is scored on its own."""
    encoding: Annotated[str, AfterValidator(_encoding)] = "utf-8"
    """The encoding of text and annotation files."""
    columns: Annotated[tuple[str, ...], BeforeValidator(_columns)] = ()
    """In a table: the source column, the target column and any further references, by name or by number from 1.
    If unset, the columns named after the languages, or the only two."""
    header: Switch = "auto"
    """Whether the first row of a TSV or CSV file names the columns."""
    delimiter: Literal["auto", "tab", ",", ";", "|"] = "auto"
    """What separates the cells of a TSV or CSV file."""
    quoted: Switch = "auto"
    """Whether quotation marks around a TSV cell are packaging, as spreadsheets write them, and not text."""
    max_length: PositiveInt = 250
    """Training rows with more words on either side are dropped. A Chinese or Japanese character counts as a word."""
    max_rows: PositiveInt | None = None
    """Train on a seeded sample of at most this many rows. A smaller sample is part of every larger one."""
    overlap: Literal["drop", "keep"] = "drop"
    """What happens to training rows whose source sentence is also in a given dev or test split."""
    holdout_rows: PositiveInt = 1000
    """The size of each split that is cut from a corpus with no dev split; at most a tenth of its rows."""
    split_seed: int = Field(1, ge=0, lt=2**32)
    """The seed that picks held-out rows and the `max_rows` sample."""
    tokenised: Switch = "auto"
    """Whether the target side is already tokenised, in which case tokenised BLEU is reported too."""
    vocabulary: Literal["bpe", "unigram", "word"] = "bpe"
    """How text is cut into tokens. Both languages share one vocabulary. Only `word` has unknown tokens."""
    vocab_size: int = Field(8000, ge=8, le=1_000_000)
    """The most entries in the vocabulary. A small corpus may fill fewer."""

    @property
    def synthetic(self) -> bool:
        """Whether training is on the built-in corpus."""
        return not self.train and (self.dir == DEMO or (self.dir is None and self.fetch == "none"))

    @model_validator(mode="after")
    def _two_languages(self) -> Self:
        if self.source.lower() == self.target.lower():
            raise SettingError("data.target", f"is {self.target}, the same as data.source")
        return self
