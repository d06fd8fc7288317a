"""What a knowledge source adds to a training step, beside the arithmetic that it adds."""

from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.speed.arithmetic import flops_a_token
from benchmarks.speed.bench import Bench, alternate
from benchmarks.speed.steps import ENDLESS, OurSteps
from benchmarks.speed.table import Table, verdict
from semnmt_core import Settings

ROUNDS, STRETCH_UPDATES, WARM_UP_UPDATES, COUNTED_UPDATES = 5, 8, 20, 6
ALLOWANCE = 1.15


def _cases(data: Path) -> dict[str, tuple[dict[str, Any], dict[str, Any]]]:
    """For each source: its corpus, and the settings that turn it on."""
    tatoeba = {"dir": str(data / "tatoeba-zh-en"), "source": "zh", "target": "en", "columns": [2, 1]}
    graph = {"triples": "en-train.tsv", "source_labels": "entities.en.txt", "target_labels": "entities.es.txt"}
    files = {f"kg.{key}": str(data / "dbp5l" / name) for key, name in {**graph, "links": "links.es-en.tsv"}.items()}
    return {
        "2-layer graph encoder": (
            {"dir": str(data / "little-prince"), "source": "en", "target": "zh"},
            {"graph.source": "amr", "graph.layers": 2},
        ),
        "KG loss": (
            {"dir": str(data / "wmt-en-es"), "source": "en", "target": "es"},
            {"kg.constraint": "both", "kg.columns": "head,relation,tail", **files},
        ),
        "Radicals": (tatoeba, {"radicals.character": True, "radicals.radical": "dictionary"}),
        "LSTM positions": (tatoeba, {"syntax.lstm_positions": "both"}),
    }


def measure(bench: Bench) -> Table:
    table = Table("Knowledge sources: CPU time of a training step")
    for name, (data, changes) in _cases(bench.data).items():
        plain = Settings.parse({"data": data}).replace(ENDLESS | {"train.optimizer": "adam"})
        settings = {"plain": plain, "informed": plain.replace(changes)}
        sides = {side: OurSteps(each) for side, each in settings.items()}
        for steps in sides.values():
            steps.step(bench.rounds(WARM_UP_UPDATES))
        seconds = alternate({side: partial(_seconds, steps) for side, steps in sides.items()}, bench.rounds(ROUNDS))
        flops = {side: flops_a_token(each, bench.rounds(COUNTED_UPDATES)) for side, each in settings.items()}
        slower, larger = seconds["informed"] / seconds["plain"], flops["informed"] / flops["plain"]
        table.add(
            {
                "Source": name,
                "Corpus": Path(data["dir"]).name,
                "Plain, ms": seconds["plain"] * 1000,
                "With it, ms": seconds["informed"] * 1000,
                "Time ratio": slower,
                "FLOP ratio": larger,
                "Time over FLOPs": slower / larger,
                f"At most {ALLOWANCE}": verdict(slower / larger <= ALLOWANCE),
            }
        )
    table.notes.append(
        f"The default model: {plain.model.backbone}, {plain.model.layers} layers of width"
        f" {plain.model.width}, {plain.train.optimizer}, batches of {plain.train.batch_tokens:,} tokens. After"
        f" {bench.rounds(WARM_UP_UPDATES)} updates the two models take turns on the same batches: the median of"
        f" {bench.rounds(ROUNDS)} stretches of {STRETCH_UPDATES} updates. FLOPs are those of matrix products."
    )
    return table


def _seconds(steps: OurSteps) -> float:
    started = steps.clock()
    steps.step(STRETCH_UPDATES)
    return (steps.clock() - started) / STRETCH_UPDATES
