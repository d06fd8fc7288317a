"""Random encoders that stand in for pretrained ones."""

import string
import unicodedata

import torch

SHAPE = {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
_VIETNAMESE = [
    unicodedata.normalize("NFC", vowel + tone)
    for vowel in "aăâeêioôơuưy"
    for tone in ("", "\u0300", "\u0301", "\u0303", "\u0309", "\u0323")
]
LETTERS = sorted({*string.ascii_letters, *string.digits, *string.punctuation, "đ", *_VIETNAMESE})


def write_tiny_bert(folder, words=(), positions=128, seed=0):
    """A BERT that knows `words`, and spells out all others."""
    from transformers import BertConfig, BertModel, BertTokenizer

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LETTERS, *(f"##{letter}" for letter in LETTERS), *words]
    vocabulary = {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}
    BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(folder)
    _save(BertModel, BertConfig(vocab_size=len(vocabulary), max_position_embeddings=positions, **SHAPE), folder, seed)
    return folder


def write_tiny_phobert(folder, positions=66):
    """The files of vinai/phobert-base: a RoBERTa whose configuration names its tokeniser, which states no limit."""
    from transformers import RobertaConfig, RobertaModel

    pieces = [*LETTERS, *(f"{letter}@@" for letter in LETTERS)]
    config = RobertaConfig(vocab_size=len(pieces) + 5, max_position_embeddings=positions, type_vocab_size=1, **SHAPE)
    config.tokenizer_class = "PhobertTokenizer"
    _save(RobertaModel, config, folder, 0)
    (folder / "vocab.txt").write_text("".join(f"{piece} 1\n" for piece in pieces), "utf-8")
    (folder / "bpe.codes").write_text("")
    return folder


def _save(kind, config, folder, seed):
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        kind(config, add_pooling_layer=False).save_pretrained(folder)
