"""The GPU tests, then training speed beside `torch.nn.Transformer`. Needs semnmt_core alone; ends within 8 minutes.

python -m benchmarks.gpu
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from semnmt_core import Corpus, Settings, prepare
from semnmt_core.backbones.layers import Embedding, sinusoids
from semnmt_core.corpus.batches import Batch
from semnmt_core.corpus.subwords import END, PAD
from semnmt_core.hardware import Hardware
from semnmt_core.training.feed import Feed
from semnmt_core.training.updater import Updater

SECONDS = 450
PAPER = {"model.width": 512, "model.layers": 6, "model.ffn": 2048, "model.heads": 8, "train.batch_tokens": 4096}
SMOKE = {"model.width": 16, "model.layers": 1, "model.ffn": 16, "model.heads": 2, "train.batch_tokens": 64}
CONTENDERS = ("torch.nn.Transformer", "semnmt", "semnmt, train.compile")
LR = 1e-4

Step = Callable[[int], int]
"""Makes the update with this number, and returns its target tokens."""


class Baseline(nn.Module):
    """The stock model, with dropout only where semnmt has it."""

    def __init__(self, settings: Settings, vocabulary: int) -> None:
        super().__init__()
        shape = settings.model
        self.embedding = Embedding(vocabulary, shape.width)
        self.body = nn.Transformer(
            shape.width, shape.heads, shape.layers, shape.layers, shape.ffn, shape.dropout, batch_first=True
        )
        for layer in (*self.body.encoder.layers, *self.body.decoder.layers):
            layer.dropout.p = 0.0
        for module in self.body.modules():
            if isinstance(module, nn.MultiheadAttention):
                module.dropout = 0.0

    def embed(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.embedding(tokens) + sinusoids(0, tokens.size(1), self.embedding.embedding_dim, tokens.device)

    def forward(self, batch: Batch) -> torch.Tensor:
        padding, inputs = batch.source == PAD, F.pad(batch.target[:, :-1], (1, 0), value=END)
        outputs = self.body(
            self.embed(batch.source),
            self.embed(inputs),
            tgt_mask=self.body.generate_square_subsequent_mask(inputs.size(1), inputs.device),
            src_key_padding_mask=padding,
            memory_key_padding_mask=padding,
            tgt_is_causal=True,
        )
        logits = F.linear(outputs, self.embedding.weight).flatten(0, 1)
        return F.cross_entropy(logits, batch.target.flatten(), ignore_index=PAD, label_smoothing=0.1)


def baseline_step(corpus: Corpus, hardware: Hardware) -> Step:
    model = Baseline(corpus.settings, len(corpus.pipeline.subwords)).to(hardware.device)
    optimizer = torch.optim.Adam(model.parameters(), LR, fused=True)
    feed = Feed(corpus.examples("train"), corpus.settings.train, prefetch=False, pin=hardware.device.type == "cuda")

    def step(number: int) -> int:
        (batch,) = feed.batches(number, 1)
        with hardware.autocast():
            loss = model(batch.to(hardware.device))
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        return batch.target_tokens

    return step


def our_step(corpus: Corpus, hardware: Hardware) -> Step:
    model = corpus.pipeline.model().to(hardware.device)
    updater = Updater(model, corpus.examples("train"), corpus.settings.train, hardware)
    return lambda number: updater.update(number, LR)[1]


def write_corpus(folder: Path) -> None:
    """Random words, in sentences of about the lengths of TED talks' and of at most 63 words."""
    random = np.random.default_rng(0)
    for split, rows in (("train", 20_000), ("dev", 10)):
        lengths = random.lognormal(2.9, 0.55, rows)
        for language in ("xx", "yy"):
            counts = (lengths * random.uniform(0.85, 1.15, rows)).clip(2, 63).astype(int)
            lines = (" ".join(f"w{word}" for word in random.integers(7990, size=count)) for count in counts)
            (folder / f"{split}.{language}").write_text("\n".join(lines) + "\n")


def measure(contender: str, folder: Path, smoke: bool) -> float:
    """The median target tokens a second over three passes of the same updates, after one pass to warm up."""
    data = {"dir": str(folder), "source": "xx", "target": "yy", "vocabulary": "word"}
    train = {"train.optimizer": "adam", "train.compile": contender == CONTENDERS[2]}
    corpus = prepare(Settings.parse({"data": data} | train | (SMOKE if smoke else PAPER)))
    hardware = Hardware.choose("bfloat16")
    step = (baseline_step if contender == CONTENDERS[0] else our_step)(corpus, hardware)
    rates = []
    for _ in range(4):
        started, tokens = time.perf_counter(), sum(map(step, range(2 if smoke else 60)))
        torch.get_device_module(hardware.device).synchronize()
        rates.append(tokens / (time.perf_counter() - started))
    return statistics.median(rates[1:])


def compare(folder: Path, smoke: bool, deadline: float) -> None:
    """Each contender has its own process, so that a slow compilation can be cut short."""
    print("| Model | Target tokens/s | Ratio (target: 2) |\n|---|---|---|")
    first = None
    for contender in CONTENDERS[: 2 if smoke else None]:
        command = [sys.executable, "-m", __spec__.name, "--measure", contender, str(folder)] + ["--smoke"] * smoke
        try:
            rate = float(subprocess.check_output(command, timeout=deadline - time.monotonic()).split()[-1])
        except subprocess.TimeoutExpired:
            print(f"| {contender} | ran out of time | |")
            return
        first = first or rate
        print(f"| {contender} | {rate:,.0f} | {rate / first:.2f} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--smoke", action="store_true", help="check this script with a tiny model, on any device")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        print(measure(arguments.measure[0], Path(arguments.measure[1]), arguments.smoke))
        return 0
    deadline, status = time.monotonic() + SECONDS, 0
    if not arguments.smoke:
        if not torch.cuda.is_available():
            print("Skipped: torch finds no CUDA device.")
            return 0
        print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}", flush=True)
        status = subprocess.call([sys.executable, "-m", "pytest", "-q", "tests/gpu"], timeout=SECONDS / 2)
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(Path(folder))
        compare(Path(folder), arguments.smoke, deadline)
    return status


if __name__ == "__main__":
    sys.exit(main())
