"""CPU time to the dev BLEU of fairseq's tuned Multi30k recipe."""

import tempfile
from pathlib import Path
from statistics import mean

from benchmarks.speed.bench import SEMNMT, Bench, run
from benchmarks.speed.fairseq import Fairseq, dev_bleu, parameters
from benchmarks.speed.shapes import PRECISIONS, fairseq_flags, multi30k
from benchmarks.speed.table import Table, verdict
from semnmt_core import load, prepare
from sweeps.spec import read_spec

SPEC = Path(__file__).with_name("quality.yaml")
FAIRSEQ_RECIPE = {
    **{"model.layers": 4, "model.dropout": 0.0},
    **{"train.max_updates": 1500, "train.lr": 5e-3, "train.clip_norm": 0.0},
}
SEEDS, QUICK_UPDATES = 3, 10
TIMES_LESS = 2.5


def measure(bench: Bench) -> Table:
    spec = read_spec(SPEC, data=str(bench.data / "multi30k"))
    corpus = prepare(spec.example(spec.baseline))
    fairseq = Fairseq(bench, corpus)
    shortened = {"train.max_updates": QUICK_UPDATES} if bench.quick else {}
    table = Table("CPU seconds to the dev BLEU of fairseq's tuned recipe")

    def add(system: str, seed: int, count: int, seconds: float, bleu: float) -> None:
        table.add({"System": system, "Seed": seed, "Parameters": count, "CPU seconds": seconds, "BLEU": bleu})

    for seed in range(1, bench.rounds(SEEDS) + 1):
        changes = {"train.seed": seed, **shortened}
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / "fairseq"
            done = fairseq.train(fairseq_flags(multi30k(bench, "transformer", 128, FAIRSEQ_RECIPE | changes)), folder)
            add("fairseq", seed, parameters(done.output), done.cpu, fairseq.greedy_bleu(folder))
            folder = Path(scratch) / "semnmt"
            sets = [f"--set={key}={value}" for key, value in changes.items()]
            done = run(SEMNMT, "train", SPEC, "--data", corpus.settings.data.dir, *sets, "--out", folder)
            ours = load(folder, "cpu")
            hypotheses = ours.translate(corpus.text.splits["dev"].sources(), beam=1)
            add(f"semnmt {PRECISIONS[0]}", seed, ours.model.size(), done.cpu, dev_bleu(corpus, hypotheses))
    _add_means(table)
    table.notes.append(
        "The seconds are those of the whole process, `fairseq-train` or `semnmt train`, on a corpus that is already"
        " prepared. Ours also include validating, and a beam search over dev with its scores; fairseq does neither."
        " BLEU is greedy sacreBLEU of detokenised text."
    )
    return table


def _add_means(table: Table) -> None:
    means = {
        system: {
            name: mean(row[name] for row in table.rows if row["System"] == system) for name in ("CPU seconds", "BLEU")
        }
        for system in dict.fromkeys(row["System"] for row in table.rows)
    }
    theirs = means.pop("fairseq")
    table.add({"System": "fairseq", "Seed": "mean", **theirs})
    for system, ours in means.items():
        ratio, short = theirs["CPU seconds"] / ours["CPU seconds"], theirs["BLEU"] - ours["BLEU"]
        result = {"Times less": ratio, f"At least {TIMES_LESS}": verdict(ratio >= TIMES_LESS and short <= 0)}
        table.add({"System": system, "Seed": "mean", **ours, **result})
        if short > 0:
            table.notes.append(f"**{system} falls {short:.2f} BLEU short of fairseq**, so its ratio flatters it.")
