"""What a language code means for scoring."""

import re

# Three-letter codes and common stand-ins, for the languages whose scoring differs from the default.
_ALIASES = {
    "ar": "ara arb",
    "bo": "bod tib",
    "da": "dan",
    "de": "deu ger",
    "en": "eng",
    "es": "spa",
    "fi": "fin",
    "fr": "fra fre",
    "hu": "hun",
    "it": "ita",
    "ja": "jpn jp japanese",
    "km": "khm",
    "ko": "kor korean",
    "lo": "lao",
    "my": "mya bur",
    "nl": "nld dut",
    "no": "nor nb nob",
    "pt": "por",
    "ro": "ron rum",
    "ru": "rus",
    "sv": "swe",
    "th": "tha",
    "zh": "zho chi cmn yue wuu lzh cn chs cht zhs zht chinese",
}
_CODES = {alias: code for code, aliases in _ALIASES.items() for alias in aliases.split()}

TOKENISERS = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"} | dict.fromkeys(("bo", "km", "lo", "my", "th"), "char")
"""sacrebleu's tokeniser, where its default would take a whole phrase for one word."""

EXTRAS = {"ja": "japanese", "ko": "korean"}
"""The extra that installs the tokeniser."""

STEMMERS = {
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "en": "porter",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
}
"""NLTK's stemmer, for the languages that have one."""


def base_language(code: str) -> str:
    """The language of `code` without its region or script: `zh` for `zh-CN`, `zh_TW`, `cmn` and `zho_Hans`."""
    first = re.split(r"[-_.]", code.strip().lower())[0]
    return _CODES.get(first, first)
