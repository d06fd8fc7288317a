"""What a language code says about column names, scripts and spacing."""

import re
from collections.abc import Sequence
from pathlib import Path

from semnmt_core.corpus.sentences import HAN, KANA
from semnmt_core.corpus.settings import DataSettings
from semnmt_core.errors import InputError

_NAMES = {
    "ar": "ara arabic",
    "cs": "ces czech",
    "de": "deu ger german deutsch",
    "en": "eng english",
    "es": "spa spanish español",
    "fr": "fra fre french français",
    "hi": "hin hindi",
    "it": "ita italian",
    "ja": "jpn japanese 日本語",
    "ko": "kor korean 한국어",
    "nl": "nld dutch",
    "pt": "por portuguese",
    "ro": "ron romanian",
    "ru": "rus russian",
    "th": "tha thai",
    "tr": "tur turkish",
    "vi": "vie vietnamese",
    "zh": "zho cmn chinese mandarin 中文",
}
_CODES = {name: code for code, names in _NAMES.items() for name in names.split()}
# What many sentences of a language have, and few of any language that it is likely to be paired with.
_MARKS = {
    "ar": "[\u0600-\u06ff]",
    "en": r"(?i)\b(the|and|you|that|with|this)\b",
    "hi": "[\u0900-\u097f]",
    "ja": f"[{KANA}]",
    "ko": "[\uac00-\ud7a3]",
    "ru": "[\u0400-\u04ff]",
    "th": "[\u0e00-\u0e7f]",
    "vi": "[ơư\u1ea0-\u1ef9]",
    "zh": f"[{HAN}]",
}
_DETACHED_STOP = re.compile(r" [.,。，](?= |$)")
_ATTACHED_STOP = re.compile(r"\w(?:[.,](?= |$)|[。，])")


def language_of(tag: str) -> str:
    """The bare code in a tag or name: `es` for `es-LA`, `spa` or `Spanish`."""
    first = re.split(r"[-_ ]", tag.strip().lower())[0]
    return _CODES.get(first, first)


def tags_for(language: str, tags: Sequence[str]) -> list[str]:
    """The `tags` that spell `language` exactly or, failing that, name it or a variety of it."""
    exact = [tag for tag in tags if tag.strip().lower().replace("_", "-") == language.lower().replace("_", "-")]
    return exact or [tag for tag in tags if language_of(tag) == language_of(language)]


def check_direction(sources: Sequence[str], targets: Sequence[str], data: DataSettings, path: Path) -> None:
    """Refuse a corpus in which one language's own script, or English's commonest words, are on the other side only."""
    for language, own, other in ((data.source, sources, targets), (data.target, targets, sources)):
        if mark := _MARKS.get(language_of(language)):
            here, there = (sum(map(bool, map(re.compile(mark).search, side))) for side in (own, other))
            if here * 20 < there and there > max(2, len(other) / 4):
                problem = f"the {language} text is on the wrong side; swap data.columns, or the two files"
                raise InputError(problem, path)


def looks_tokenised(sentences: Sequence[str]) -> bool:
    """Whether most commas and full stops stand apart from their words."""
    text = " ".join(sentences)
    return len(_DETACHED_STOP.findall(text)) > len(_ATTACHED_STOP.findall(text))
