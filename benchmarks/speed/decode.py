"""Sentences a second of the trained twins, through each side's own command."""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.speed.bench import Bench, Unavailable, peers_python, run
from benchmarks.speed.fairseq import CHECKPOINT, Fairseq, dev_bleu
from benchmarks.speed.shapes import PRECISIONS
from benchmarks.speed.stopwatch import reported_seconds, watching
from benchmarks.speed.table import Table, verdict
from benchmarks.speed.twins import Twins

ROUNDS = 2
PEER_BATCHES = {1: (128, 256), 5: (128, 32)}
"""For each beam, the sentences in a peer's batch in each round."""
TIMES_FAIRSEQ = 2.0


class Decoding(NamedTuple):
    whole: float
    search: float
    hypotheses: list[str]


Decoder = Callable[[int, int], Decoding]
"""Takes the beam, and a batch size that only peers use."""


def measure(bench: Bench) -> Table:
    table = Table("Decoding: sentences a CPU second")
    for backbone in bench.backbones:
        twins = Twins(bench, backbone)
        with tempfile.TemporaryDirectory() as scratch:
            peers: dict[str, Decoder] = {"fairseq": partial(_fairseq, twins.fairseq, twins.theirs())}
            if backbone == "transformer":
                try:
                    peers |= _ctranslate2(twins.fairseq, twins.theirs(), Path(scratch))
                except Unavailable as reason:
                    table.notes.append(str(reason))
            ours = {f"semnmt {precision}": _ours(twins, precision, Path(scratch)) for precision in PRECISIONS}
            for beam, sizes in PEER_BATCHES.items():
                batches = sizes[: bench.rounds(ROUNDS)]
                rounds = [{name: decode(beam, batch) for name, decode in (peers | ours).items()} for batch in batches]
                _add_rows(table, twins, beam, {name: [each[name] for each in rounds] for name in rounds[0]})
    table.notes += [
        "The models of `twins` translate Multi30k's dev split, with the same beam and"
        " length limit. `Whole` is the process, start-up and loading included. `Search` is the time that the same run"
        " spends in the call that translates: for us from raw text to raw text, for fairseq only its"
        " `SequenceGenerator`. fairseq reads input that is already cut and binarised, and its output stays in pieces."
        " CTranslate2 runs fairseq's model.",
        f"The sides take turns for {bench.rounds(ROUNDS)} rounds. Ours is the median; a peer has another batch size in"
        " each round and is given its best. Ratios are to fairseq.",
    ]
    return table


def _add_rows(table: Table, twins: Twins, beam: int, runs: dict[str, list[Decoding]]) -> None:
    corpus, rates = twins.corpus, {}
    for name, samples in runs.items():
        ours, hypotheses = name.startswith("semnmt"), samples[0].hypotheses
        wholes, searches, _ = zip(*samples, strict=True)
        rates[name] = [len(hypotheses) / (median if ours else min)(seconds) for seconds in (wholes, searches)]
        whole, search = (rate / theirs for rate, theirs in zip(rates[name], rates["fairseq"], strict=True))
        table.add(
            {
                "Backbone": corpus.settings.model.backbone,
                "Beam": beam,
                "System": name,
                "Best batch": None if ours else PEER_BATCHES[beam][searches.index(min(searches))],
                "Output tokens": len(corpus.pipeline.subwords.encode(hypotheses).values),
                "BLEU": dev_bleu(corpus, hypotheses),
                "Whole": rates[name][0],
                "Whole ratio": whole,
                "Search": rates[name][1],
                "Search ratio": search,
                f"Both at least {TIMES_FAIRSEQ:g}": verdict(min(whole, search) >= TIMES_FAIRSEQ) if ours else None,
            }
        )


def _ours(twins: Twins, precision: str, scratch: Path) -> Decoder:
    """`semnmt translate` computes in the number type that the model folder names, so it is given a copy."""
    folder = shutil.copytree(twins.ours(), scratch / precision)
    manifest = json.loads((folder / "model.json").read_bytes())
    manifest["settings"]["train.precision"] = precision
    (folder / "model.json").write_text(json.dumps(manifest))
    source, output = scratch / "input", scratch / "output"
    source.write_text("\n".join(twins.corpus.text.splits["dev"].sources()) + "\n", encoding="utf-8")

    def decode(beam: int, _: int) -> Decoding:
        arguments = ("translate", folder, "--beam", beam, "-i", source, "-o", output)
        command = [sys.executable, "-m", "sweeps.cli", *arguments]
        done = run(*watching("semnmt_core.decoding.translator:Translator.translate", command))
        return Decoding(done.cpu, reported_seconds(done.output), output.read_text(encoding="utf-8").splitlines())

    return decode


def _peer(fairseq: Fairseq, *command: object) -> Decoding:
    done = run(*command)
    return Decoding(done.cpu, reported_seconds(done.output), fairseq.hypotheses(done.output))


def _fairseq(fairseq: Fairseq, folder: Path, beam: int, batch: int) -> Decoding:
    command = fairseq.generating(folder, beam, batch)
    return _peer(fairseq, *watching("fairseq.sequence_generator:SequenceGenerator.generate", command))


def _ctranslate2(fairseq: Fairseq, folder: Path, scratch: Path) -> dict[str, Decoder]:
    python, model, lent = peers_python("CTranslate2"), scratch / "converted", scratch / "lent"
    # The converter needs fairseq, but none of CTranslate2's compiled parts, so fairseq's interpreter borrows it.
    package = run(python, "-c", "import ctranslate2; print(*ctranslate2.__path__)").output.strip()
    shutil.copytree(package, lent / "ctranslate2", ignore=shutil.ignore_patterns("_ext.*"))
    paths = ("--model_path", folder / CHECKPOINT, "--data_dir", fairseq.binary, "--output_dir", model)
    converter = (fairseq.python, "-m", "ctranslate2.converters.fairseq", "--unsafe_deserialization")
    run("env", f"PYTHONPATH={lent}", *converter, *paths)

    def decode(precision: str, beam: int, batch: int) -> Decoding:
        arguments = (model, precision, fairseq.pieces("dev", "source"), beam, batch, *fairseq.room)
        return _peer(fairseq, python, "-m", "benchmarks.speed.ct2", *arguments)

    return {f"CTranslate2 {precision}": partial(decode, precision) for precision in ("float32", "int8")}
