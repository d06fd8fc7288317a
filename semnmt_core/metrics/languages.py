"""What a language code means for scoring."""

from semnmt_core.corpus.languages import language_of

# Further codes, of the languages whose scoring differs from the default.
_ALIASES = {
    "ar": "arb",
    "bo": "bod tib",
    "da": "dan",
    "fi": "fin",
    "hu": "hun",
    "ja": "jp",
    "km": "khm",
    "lo": "lao",
    "my": "mya bur",
    "no": "nor nb nob",
    "sv": "swe",
    "zh": "chi yue wuu lzh cn chs cht zhs zht",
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
    language = language_of(code)
    return _CODES.get(language, language)
