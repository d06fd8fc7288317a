"""NLTK's METEOR, without the WordNet download."""

from collections.abc import Callable, Sequence
from functools import cache
from types import SimpleNamespace

import nltk
from nltk.stem import PorterStemmer, SnowballStemmer
from nltk.translate.meteor_score import meteor_score

_NO_SYNONYMS = SimpleNamespace(synsets=lambda word: ())


def corpus_meteor(
    hypotheses: Sequence[str], references: Sequence[Sequence[str]], tokenise: Callable[[str], str], stemmer: str | None
) -> float:
    """The mean over sentences, from 0 to 100, of the score against the best reference."""
    stems = SimpleNamespace(stem=cache(_stem(stemmer)))
    scores = [
        meteor_score(
            [tokenise(line).split() for line in lines],
            tokenise(hypothesis).split(),
            stemmer=stems,
            wordnet=_NO_SYNONYMS,
        )
        for hypothesis, *lines in zip(hypotheses, *references, strict=True)
    ]
    return 100 * sum(scores) / len(scores)


def meteor_signature(streams: int, tokeniser: str, stemmer: str | None) -> str:
    """Names the variant, since NLTK and Meteor 1.5 score the same files very differently."""
    matching = f"case:lc|tok:{tokeniser}|stem:{stemmer or 'none'}|syn:none"
    return f"nrefs:{streams}|{matching}|impl:nltk|version:{nltk.__version__}"


def _stem(stemmer: str | None) -> Callable[[str], str]:
    if stemmer is None:
        return str
    # NLTK's METEOR defaults to this class, which differs a little from Snowball's stemmer of the same name.
    return PorterStemmer().stem if stemmer == "porter" else SnowballStemmer(stemmer).stem
