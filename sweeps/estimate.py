"""The time, memory and disk that a sweep will need on this machine, from a few real updates of its first trials."""

import math
import resource
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

import psutil
import torch

import semnmt_core as core
from sweeps.engines.settings import TrialSettings
from sweeps.executor.nodes import Growth, fit
from sweeps.planner.checkpoints import MOST_KEPT
from sweeps.planner.planner import Planner
from sweeps.planner.probes import PROBE
from sweeps.spec import Spec

_UPDATES, _SECONDS_FOR_A_MODEL, _SECONDS_FOR_AN_ARM = 5, 1.0, 10.0
_SECONDS_TO_PREPARE = 30
_VALIDATING, _EACH_BEAM = 1.0, 0.3
"""About what a dev token costs, beside a training token: for the loss and greedy search, and in beam search."""


@dataclass(frozen=True)
class _Sample:
    parameters: int
    update: float
    training: float
    scoring: float
    """In seconds: one update, all updates and validations, and the final beam search."""
    memory: int
    checkpoint: int


def estimate(spec: Spec, planner: Planner, samples: Mapping[str, Sequence[TrialSettings]]) -> Iterator[str]:
    """`planner` has planned nothing yet, and `samples` are by arm. Raises `SemnmtError` if they cannot be trained."""
    resources, search = spec.options.resources, spec.options.search
    gpus, slots = fit(resources, [{"CPU": psutil.cpu_count() or 1, "GPU": torch.cuda.device_count()}], Growth())
    torch.set_num_threads(max(1, int(resources.cpus)))
    arms = {}
    for arm, settings in samples.items():
        arms[arm] = found = list(_sample_arm(settings, "cuda" if gpus else "cpu"))
        millions = _span([each.parameters / 1e6 for each in found], "{:.3g}".format)
        update = _span([each.update for each in found], "{:.2g}".format)
        whole = _span([each.training + each.scoring for each in found], _duration)
        yield f"  Arm {arm}: {millions} million parameters, {update} s an update, {whole} for a whole trial"
    everything = [each for found in arms.values() for each in found]
    training, scoring = (
        fmean(fmean(getattr(each, part) for each in found) for found in arms.values())
        for part in ("training", "scoring")
    )
    confirming = spec.options.confirm.seeds * len(spec.arms) * len(spec.groups)
    searching = (planner.budgeted_work() * (training + scoring) + planner.budgeted_probes() * scoring) / slots
    searching = min(searching, 3600 * (search.hours or math.inf))
    seconds = searching + math.ceil(confirming / slots) * (training + 2 * scoring)
    yield f"  Time: about {_duration(seconds)}, {slots} at a time, of which {_duration(searching)} to search"
    memory = max(each.memory for each in everything)
    on_gpu = f", and {_bytes(torch.cuda.max_memory_allocated())} on its GPU" if gpus else ""
    yield f"  Memory: about {_bytes(memory)} for each worker{on_gpu}; {_bytes(slots * memory)} in all"
    size = fmean(each.checkpoint for each in everything)
    # A trial keeps a spare checkpoint once it has had two validations.
    spares = any(each.train.validations * PROBE > 1 for found in samples.values() for each in found)
    paused = min(planner.budgeted_probes(), MOST_KEPT * len(spec.spaces) * len(spec.groups))
    kept = paused * (1 + spares) + 2 * (slots + 1)
    yield f"  Disk: up to about {_bytes(kept * size)}, for {kept} checkpoints of {_bytes(size)}"


def _sample_arm(samples: Sequence[TrialSettings], device: str) -> Iterator[_Sample]:
    started = time.perf_counter()
    for settings in samples:
        with core.refusing_downloads():
            yield _sample(settings, _prepare_briefly(settings), device)
        if time.perf_counter() - started > _SECONDS_FOR_AN_ARM:
            return


def _sample(settings: TrialSettings, corpus: "core.Corpus", device: str) -> _Sample:
    trainer, train = settings.trainer(corpus, device), settings.train
    # The first update also sets things up.
    trainer.rehearse()
    times: list[float] = []
    tokens = 0
    while len(times) < _UPDATES and sum(times) < _SECONDS_FOR_A_MODEL:
        started = time.perf_counter()
        tokens += trainer.rehearse()
        times.append(time.perf_counter() - started)
    update, dev = median(times), corpus.examples("dev")
    one_pass = (len(dev.target.values) + len(dev)) * update * len(times) / tokens
    training = min(
        train.max_updates * update + train.validations * _VALIDATING * one_pass, train.max_seconds or math.inf
    )
    # A checkpoint has the weights, the best weights, the optimiser's two moments and any averages.
    copies = 4 + {"none": 0, "moving": 1, "checkpoints": 1 + train.average_last}[train.average]
    scoring = settings.decode.beam * _EACH_BEAM * one_pass
    return _Sample(trainer.parameters, update, training, scoring, _memory(), 4 * copies * trainer.parameters)


class _TimeIsUp(BaseException):
    """Like Ctrl-C, it is not taken for the failure of a row's annotation."""


def _prepare_briefly(settings: TrialSettings) -> "core.Corpus":
    """What is finished in time is kept in the cache."""

    def interrupt(*_: object) -> None:
        raise _TimeIsUp

    earlier = signal.signal(signal.SIGALRM, interrupt)
    signal.alarm(_SECONDS_TO_PREPARE)
    try:
        return core.prepare(settings)
    except _TimeIsUp:
        raise core.SemnmtError("preparing the corpus takes long; run `semnmt prepare` first") from None
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, earlier)


def _memory() -> int:
    """This process at its largest, with any engine that it has started."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return peak + max((child.memory_info().rss for child in psutil.Process().children(recursive=True)), default=0)


def _span(values: Sequence[float], show: Callable[[float], str]) -> str:
    return " to ".join(dict.fromkeys(map(show, (min(values), max(values)))))


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def _bytes(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.3g} MB"
