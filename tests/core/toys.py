"""Tiny corpora and models that several tests share."""

import random

from semnmt_core import Settings, Trainer, prepare

BACKBONES = ["lstm", "bilstm", "gru", "convs2s", "lightconv", "transformer"]
TINY = {
    "data.source": "en",
    "data.target": "vi",
    "model.width": 16,
    "model.ffn": 32,
    "model.heads": 2,
    "train.max_updates": 4,
    "train.validations": 1,
    "train.batch_tokens": 256,
    "train.precision": "float32",
    "decode.beam": 2,
    "decode.length_slack": 0.5,
}
SPLIT_ROWS = {"train": 600, "dev": 40, "test": 40}
COLOURS = {"red": "do", "blue": "lam", "green": "luc", "white": "trang"}
ANIMALS = {"cat": "meo", "dog": "cho", "bird": "chim", "fish": "ca"}
FILLERS = ["ab", "cd", "ef", "gh", "ij", "kl", "mn", "op", "qr", "st", "uv", "wx"]


def tiny(**changes):
    """Settings for a very small model; `model__width=8` stands for `model.width`."""
    return Settings.parse(TINY | {key.replace("__", "."): value for key, value in changes.items()})


def trained(settings):
    trainer = Trainer(prepare(settings), "cpu")
    while not trainer.finished:
        trainer.advance()
    return trainer


def dev_bleu(trainer):
    return trainer.corpus.score("dev", trainer.translate("dev").hypotheses, ["bleu"]).values["bleu"]


def write_graph_task(folder):
    """An en-vi corpus whose sources are noise: the animal and its colour are only in the graph."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(0)
    sources = iter(rng.sample([f"{a} {b} {c}" for a in FILLERS for b in FILLERS for c in FILLERS], 1000))
    for split, rows in SPLIT_ROWS.items():
        facts = [(rng.choice(list(ANIMALS)), rng.choice(list(COLOURS))) for _ in range(rows)]
        files = {
            "en": [next(sources) for _ in facts],
            "vi": [f"con {ANIMALS[animal]} mau {COLOURS[colour]} kia" for animal, colour in facts],
            "amr": [f"(s / see-01 :ARG1 (a / {animal} :mod (c / {colour})))\n" for animal, colour in facts],
        }
        for suffix, lines in files.items():
            (folder / f"{split}.{suffix}").write_text("\n".join(lines) + "\n")
    return folder
