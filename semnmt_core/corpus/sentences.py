"""How a sentence is cleaned, measured and compared."""

import hashlib
import html
import re
import unicodedata

# Dev and test rows are never dropped, so they need a bound that decoding can meet.
MAX_SENTENCE_WORDS = 5_000

_MOSES = {
    "&amp;": "&",
    "&lt;": "<",
    "&gt;": ">",
    "&apos;": "'",
    "&quot;": '"',
    "&#124;": "|",
    "&#91;": "[",
    "&#93;": "]",
    "&bar;": "|",
    "&bra;": "[",
    "&ket;": "]",
}
_ESCAPE = re.compile("|".join(_MOSES))

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3040-\u30ff"
_UNSPACED_ALPHABETS = "\u0e00-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Burmese, Khmer
_WORD = re.compile(f"[^ {HAN}{KANA}{_UNSPACED_ALPHABETS}]{{1,30}}|[{HAN}{KANA}]|[{_UNSPACED_ALPHABETS}]{{1,4}}")
_NOT_WORDING = re.compile(r"-[lr][rsc]b-|& ?(?:amp|lt|gt|quot|apos) ?;|[\W_]")


def clean(text: str) -> str:
    """`text` in NFC, with Moses escapes undone and one plain space between words."""
    if "&" in text:
        text = _ESCAPE.sub(lambda escape: _MOSES[escape[0]], text)
    return " ".join(unicodedata.normalize("NFC", text.replace("\ufeff", "")).split())


def count_words(sentence: str) -> int:
    """The length of a clean sentence, in any script.

    A Chinese or Japanese character is a word, as are four letters of Thai and the like, or 30 of anything unspaced.
    """
    return len(_WORD.findall(sentence))


def fingerprint(sentence: str) -> int:
    """64 bits that clean sentences share if they differ only in case and spacing."""
    return int.from_bytes(hashlib.blake2b(sentence.casefold().replace(" ", "").encode(), digest_size=8).digest())


def same_wording(one: str, other: str) -> bool:
    """Whether two sentences have the same letters and digits, whatever their tokenisation, case and escapes."""
    return one.replace(" ", "") == other.replace(" ", "") or _wording(one) == _wording(other)


def _wording(text: str) -> str:
    return _NOT_WORDING.sub("", unicodedata.normalize("NFKC", html.unescape(clean(text))).casefold())
