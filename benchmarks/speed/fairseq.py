"""Real fairseq, through its own commands, on the tokens of one of our corpora."""

import json
import re
import shutil
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

from benchmarks.speed.bench import ROOT, Bench, Finished, interpreter, run
from semnmt_core import Corpus
from semnmt_core.corpus.cache import key_of
from semnmt_core.corpus.subwords import SIDES, UNKNOWN

CHECKPOINT = "checkpoint_last.pt"
_SPLITS = {"train": "train", "dev": "valid"}
"""fairseq's name for each split."""


class Fairseq:
    def __init__(self, bench: Bench, corpus: Corpus) -> None:
        self.python = interpreter("SEMNMT_FAIRSEQ_PYTHON", "fairseq (`make fairseq`)", ROOT / ".fairseq/bin/python")
        self.corpus = corpus
        self.room = (corpus.pipeline.length_ratio * corpus.settings.decode.length_slack, 10)
        """Our limit on a translation's tokens: so many for each source token, and so many more."""
        self._subwords = corpus.pipeline.subwords
        self._ids = {piece: number for number, piece in enumerate(self._subwords.pieces)}
        self.folder = bench.out / "fairseq" / key_of(corpus.text.key, self._subwords.pieces)
        self.binary = self.folder / "binary"
        if not self.binary.exists():
            self._preprocess()

    def pieces(self, split: str, side: str) -> Path:
        """The text that fairseq reads: our tokens, between spaces."""
        return self.folder / f"{split}.{side}"

    def command(self, name: str, *flags: object) -> list[object]:
        """`fairseq-NAME FLAGS`."""
        return [self.python, "-m", f"fairseq_cli.{name}", "--cpu", *flags]

    def training(self, *flags: object) -> list[object]:
        lean = ("--num-workers", 0, "--disable-validation", "--no-epoch-checkpoints", "--log-format", "json")
        return self.command("train", self.binary, *lean, *flags)

    def train(self, flags: Sequence[str], folder: Path) -> Finished:
        # fairseq would resume from a checkpoint that it finds.
        (folder / CHECKPOINT).unlink(missing_ok=True)
        return run(*self.training(*flags, "--save-dir", folder, "--no-save-optimizer-state"))

    def generating(self, folder: Path, beam: int, batch: int) -> list[object]:
        data = (self.binary, "--gen-subset", _SPLITS["dev"], "--batch-size", batch, "--num-workers", 0)
        search = ("--beam", beam, "--max-len-a", self.room[0], "--max-len-b", self.room[1])
        return self.command("generate", *data, "--path", folder / CHECKPOINT, *search, "--log-format", "none")

    def hypotheses(self, output: str) -> list[str]:
        found = re.findall(r"^H-(\d+)\t\S+\t(.*)$", output, re.MULTILINE)
        return self.detokenise(line for _, line in sorted(found, key=lambda pair: int(pair[0])))

    def detokenise(self, lines: Iterable[str]) -> list[str]:
        return [self._subwords.decode([self._ids.get(piece, UNKNOWN) for piece in line.split()]) for line in lines]

    def greedy_bleu(self, folder: Path) -> float:
        return dev_bleu(self.corpus, self.hypotheses(run(*self.generating(folder, beam=1, batch=128)).output))

    def _preprocess(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        names = self._subwords.pieces
        for split, side in product(_SPLITS, SIDES):
            tokens = self.corpus.tokens.splits[split][side]
            lines = (" ".join(names[token] for token in tokens[row]) + "\n" for row in range(len(tokens)))
            self.pieces(split, side).write_text("".join(lines), encoding="utf-8")
        partial = self.folder / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        languages = ("--source-lang", SIDES[0], "--target-lang", SIDES[1], "--joined-dictionary")
        splits = [f"--{name}pref={self.folder / split}" for split, name in _SPLITS.items()]
        run(*self.command("preprocess", *languages, *splits, "--destdir", partial))
        # With no target to read, fairseq-generate spends no time on scoring, which `semnmt translate` never does.
        for target in partial.glob("valid.*.target.*"):
            target.unlink()
        partial.rename(self.binary)


def dev_bleu(corpus: Corpus, hypotheses: Sequence[str]) -> float:
    return corpus.score("dev", hypotheses, ["bleu"]).values["bleu"]


def parameters(log: str) -> int:
    (count,) = re.findall(r"shared model params: ([\d,]+)", log)
    return int(count.replace(",", ""))


def tokens_an_update(line: str) -> float | None:
    """The mean target tokens of the updates that a line of the training log reports on."""
    _, found, record = line.partition("train_inner")
    return float(json.loads(record[record.index("{") :])["wpb"]) if found else None
