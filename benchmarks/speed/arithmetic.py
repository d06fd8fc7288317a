"""How much arithmetic a model asks for, and how fast this machine can do it."""

import time
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode, addmm_flop, baddbmm_flop

from benchmarks.speed.steps import OurSteps
from semnmt_core import Settings
from semnmt_core.hardware import Hardware

_SHAPES = [(1024, 1024, 1024), (1024, 256, 1024), (256, 128, 8000)]
_SECONDS = 0.1


def flops_a_token(settings: Settings, updates: int) -> float:
    """The FLOPs of all matrix products in the first `updates`, padding included, over their real target tokens."""
    steps = OurSteps(settings.replace({"train.precision": "float32"}))
    in_place = {torch.ops.aten.addmm_: _raw(addmm_flop), torch.ops.aten.baddbmm_: _raw(baddbmm_flop)}
    # The counter cannot see into oneDNN's fused LSTM.
    unfused = torch.backends.mkldnn.flags(enabled=False, allow_tf32=None)
    with unfused, FlopCounterMode(display=False, custom_mapping=in_place) as counter:
        tokens = steps.step(updates)
    return counter.get_total_flops() / tokens


def matrix_speed(precision: str) -> float:
    """FLOPs a CPU second of `torch.mm`, at the shape that suits it best."""
    speeds = []
    for rows, inner, columns in _SHAPES:
        left, right = (torch.randn(shape).to(getattr(torch, precision)) for shape in [(rows, inner), (inner, columns)])
        with Hardware.choose(precision, "cpu").fast():
            out, started, products = left @ right, time.process_time(), 0
            while (seconds := time.process_time() - started) < _SECONDS:
                torch.mm(left, right, out=out)
                products += 1
        speeds.append(2 * rows * inner * columns * products / seconds)
    return max(speeds)


def _raw(formula: Any) -> Any:
    """The counter hands shapes to a custom formula, and its own formulas are wrapped to take tensors."""
    return formula.__wrapped__
