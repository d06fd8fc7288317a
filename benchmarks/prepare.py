"""How long a corpus with graphs takes to prepare and to reopen, and how much memory that needs.

    python -m benchmarks.prepare [--rows 133000]

The corpus is random, with IWSLT'15's shape: about 20 words a sentence, drawn from 50,000 by Zipf's law, and graphs of
about 20 nodes in the AMR Bank's layout. Each step runs in a process of its own, and its time leaves out imports.
"""

import argparse
import multiprocessing
import os
import random
import re
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate, count
from pathlib import Path

ROLES = ["ARG0", "ARG1", "ARG1", "ARG2", "mod", "op1", "op2", "time", "location", "ARG0-of", "ARG1-of", "domain"]
TYPES = 50_000
STEPS = {"first time": 8000, "reopened": 8000, "second vocabulary size": 4000}


def words(rng: random.Random, vowels: str) -> Iterator[str]:
    syllables = [consonant + vowel for consonant in "bcdghklmnprstv" for vowel in vowels]
    lexicon = ["".join(rng.choices(syllables, k=len(str(rank)) // 2 + 1)) for rank in range(TYPES)]
    weights = list(accumulate(1 / rank for rank in range(1, TYPES + 1)))
    while True:
        yield from rng.choices(lexicon, cum_weights=weights, k=10_000)


def graph(rng: random.Random, concepts: list[str]) -> str:
    text, depth = [f"(x0 / {concepts[0]}-01"], 1
    for index, concept in enumerate(concepts[1:], 1):
        closed = min(depth - 1, rng.choice((0, 0, 1, 1, 2, 3)))
        depth -= closed
        edge, kind = f"{')' * closed}\n{' ' * 6 * depth}:{rng.choice(ROLES)}", rng.random()
        if kind < 0.1:
            text.append(f'{edge.removesuffix("-of")} "{concept.title()}"')
            continue
        text.append(f"{edge} (x{index} / {concept}{'-01' * (kind < 0.5)}{' :ARG0 x0' * (kind > 0.9)}")
        depth += 1
    return "".join(text) + ")" * depth


def write_corpus(folder: Path, rows: int) -> None:
    rng, ids = random.Random(1), count(1)
    sources, targets = words(rng, "aeiou"), words(rng, "aăâeêoơưáạệ")
    for split, size in (("train", rows), ("dev", 1500), ("test", 1300)):
        en, vi, amr = ((folder / f"{split}.{end}").open("w", encoding="utf-8") for end in ("en", "vi", "amr"))
        with en, vi, amr:
            for _ in range(size):
                tokens = [next(sources) for _ in range(2 + int(rng.gammavariate(2.5, 7.5)))]
                sentence = " ".join(tokens)
                en.write(f"{sentence} .\n")
                vi.write(" ".join(next(targets) for _ in range(len(tokens) * 6 // 5)) + " .\n")
                amr.write(f"# ::id {next(ids)}\n# ::snt {sentence}.\n{graph(rng, tokens)}\n\n")


def peak_megabytes() -> float:
    """Linux's figure for this process alone: `getrusage` would count what its parent held."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure(folder: Path, vocab_size: int) -> dict[str, float]:
    """Prepare in this process, and say what it cost."""
    from semnmt_core import Settings, prepare

    os.environ["SEMNMT_CACHE"] = str(folder / "cache")
    data = {"dir": str(folder), "source": "en", "target": "vi", "vocab_size": vocab_size}
    settings = Settings.parse({"data": data, "graph.source": "amr"})
    wall, cpu = time.perf_counter(), time.process_time()
    corpus = prepare(settings)
    return {
        "seconds": time.perf_counter() - wall,
        "cpu_seconds": time.process_time() - cpu,
        "peak_mb": peak_megabytes(),
        "rows": len(corpus.text.splits["train"]),
        "graph_files_parsed": sum(path.is_dir() for path in (folder / "cache" / "records").iterdir()),
    }


def run(rows: int) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as name:
        write_corpus(Path(name), rows)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            return {step: pool.submit(measure, Path(name), size).result() for step, size in STEPS.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=133_000, help="training pairs")
    for step, figures in run(parser.parse_args().rows).items():
        print(f"{step}: " + ", ".join(f"{name} {round(value, 2):,}" for name, value in figures.items()))


if __name__ == "__main__":
    main()
