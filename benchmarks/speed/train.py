"""Training tokens a second in the steady state, beside fairseq's and the matrix-product limit."""

from contextlib import ExitStack
from functools import partial

from benchmarks.speed import eole, fairseq
from benchmarks.speed.arithmetic import flops_a_token, matrix_speed
from benchmarks.speed.bench import Bench, Unavailable, alternate
from benchmarks.speed.shapes import PRECISIONS, SHAPES, fairseq_flags, multi30k
from benchmarks.speed.steps import ENDLESS, STRIDE, OurSteps, PeerSteps, Steps
from benchmarks.speed.table import Table, verdict
from semnmt_core import Settings, prepare

ROUNDS, STRETCH_SECONDS, WARM_UP_SECONDS, COUNTED_UPDATES = 3, 1.5, 2.5, 4
TIMES_FAIRSEQ, SHARE_OF_LIMIT = 2.0, 0.75


def measure(bench: Bench) -> Table:
    table = Table("Training: target tokens a CPU second")
    speeds = alternate({precision: partial(matrix_speed, precision) for precision in PRECISIONS}, bench.rounds(3))
    for width in SHAPES:
        for backbone in bench.backbones:
            settings = multi30k(bench, backbone, width, ENDLESS)
            _compare(bench, settings, speeds, table)
    shapes = (f"width {w}: {s['model.layers']} layers a side, feed-forward {s['model.ffn']}" for w, s in SHAPES.items())
    table.notes += [
        f"Multi30k, Adam, dropout {settings.model.dropout}, batches of {settings.train.batch_tokens:,} tokens as each"
        f" side draws them in training; {'; '.join(shapes)}. fairseq runs in float32: its `--bf16` needs a TPU.",
        f"Start-up and {bench.seconds(WARM_UP_SECONDS):g} s of training are left out on every side, and none validates."
        f" The sides then take turns: the median of {bench.rounds(ROUNDS)} stretches of"
        f" {bench.seconds(STRETCH_SECONDS):g} s.",
        "The limit is the speed of `torch.mm` over our model's counted FLOPs a token: "
        + ", ".join(f"{speed / 1e9:.0f} GFLOP/s in {precision}" for precision, speed in speeds.items())
        + f". The target is {TIMES_FAIRSEQ:g} times fairseq, or {SHARE_OF_LIMIT:.0%} of the limit if that is lower.",
    ]
    return table


def _compare(bench: Bench, settings: Settings, speeds: dict[str, float], table: Table) -> None:
    theirs = fairseq.Fairseq(bench, prepare(settings))
    ours = {precision: OurSteps(settings.replace({"train.precision": precision})) for precision in PRECISIONS}
    unsaved = ("--no-save", "--save-dir", bench.out / "unsaved")
    command = theirs.training(*fairseq_flags(settings), *unsaved, "--log-interval", STRIDE)
    with ExitStack() as running:
        peers = {"fairseq": running.enter_context(PeerSteps(command, fairseq.tokens_an_update))}
        if settings.model.backbone == "transformer":
            try:
                for precision in PRECISIONS:
                    peer = PeerSteps(eole.training(theirs, settings, precision), eole.tokens_an_update)
                    peers[f"Eole {precision}"] = running.enter_context(peer)
            except Unavailable as reason:
                table.notes[:] = [str(reason)]
        sides: dict[str, Steps] = {**peers, **ours}
        for side in sides.values():
            side.rate(bench.seconds(WARM_UP_SECONDS))
        stretches = {name: partial(side.rate, bench.seconds(STRETCH_SECONDS)) for name, side in sides.items()}
        rates = alternate(stretches, bench.rounds(ROUNDS))
    flops = flops_a_token(settings, bench.rounds(COUNTED_UPDATES))
    for precision, steps in ours.items():
        limit = speeds[precision] / flops
        target = min(TIMES_FAIRSEQ * rates["fairseq"], SHARE_OF_LIMIT * limit)
        table.add(
            {
                "Backbone": settings.model.backbone,
                "Width": settings.model.width,
                "Our type": precision,
                "fairseq parameters": fairseq.parameters(peers["fairseq"].log),
                "semnmt parameters": steps.trainer.parameters,
                "fairseq": rates["fairseq"],
                "Eole, in our type": rates.get(f"Eole {precision}"),
                "semnmt": rates[precision],
                "Ratio": rates[precision] / rates["fairseq"],
                "MFLOP a token": flops / 1e6,
                "Limit": limit,
                "Share of limit": rates[precision] / limit,
                "Target": target,
                "Result": verdict(rates[precision] >= target),
            }
        )
