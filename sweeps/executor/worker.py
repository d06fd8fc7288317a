"""One job, as a stream of events for the driver. Nothing here knows Ray."""

import math
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass

import semnmt_core as core
from sweeps.engines.engine import ProcessDiedError
from sweeps.engines.settings import TrialSettings
from sweeps.executor.resume import resume
from sweeps.planner.planner import Job
from sweeps.results import Point, reached, spent
from sweeps.store import Store, checkpoint_key, encode_lines, trial_prefix


@dataclass(frozen=True)
class Validated:
    point: Point
    checkpoint: str
    parameters: int


@dataclass(frozen=True)
class Paused:
    """The job is over, and the trial has budget left."""


@dataclass(frozen=True)
class Translated:
    """A worker with a GPU is done. Scoring would leave the GPU idle, so `score_job` does it elsewhere."""

    complete: bool
    hypotheses: dict[str, list[str]]
    sentences_per_second: float


@dataclass(frozen=True)
class Scored:
    complete: bool
    scores: dict[str, dict[str, float]]
    signatures: dict[str, dict[str, str]]
    sentences_per_second: float


@dataclass(frozen=True)
class Failed:
    error: str


@dataclass(frozen=True)
class Blocked:
    """Something that is no fault of the trial's, such as a full disk. The sweep ends, and the trial can continue."""

    reason: str


@dataclass(frozen=True)
class Died:
    """The engine's own process was killed, which counts as the loss of a worker."""

    error: str


Event = Validated | Paused | Scored | Failed | Blocked | Died


def run_job(job: Job, store: Store, device: str, holds_gpu: bool = False) -> Iterator[Event | Translated]:
    """Any number of `Validated`, then one event of another kind."""
    try:
        yield from _train(job, store, device, holds_gpu)
    except Exception as error:
        yield _fault(error)


def score_job(job: Job, translated: Translated) -> Event:
    try:
        return _score(core.prepare(TrialSettings.parse(job.settings)), translated)
    except Exception as error:
        return _fault(error)


def _fault(error: Exception) -> Blocked | Died | Failed:
    if isinstance(error, ProcessDiedError):
        return Died(str(error))
    if isinstance(error, OSError):
        return Blocked(str(error))
    return Failed(f"{type(error).__name__}: {error}\n\n{traceback.format_exc()}")


def _train(job: Job, store: Store, device: str, holds_gpu: bool) -> Iterator[Event | Translated]:
    settings = TrialSettings.parse(job.settings)
    corpus = core.prepare(settings)
    trainer = settings.trainer(corpus, device)
    progress, pause = job.progress, job.until if job.last and job.until < 1 else math.inf
    if job.checkpoint and not resume(trainer, store, job.checkpoint):
        progress = 0.0
    while not trainer.finished and (job.until == 1 or not reached(progress, job.until)):
        evaluation = trainer.advance(pause=pause)
        point = Point(evaluation.updates, evaluation.tokens, evaluation.seconds, dict(evaluation.metrics), time.time())
        key = checkpoint_key(job.trial, point.updates)
        store.put(key, trainer.checkpoint())
        yield Validated(point, key, trainer.parameters)
        progress = spent(job.settings, point.updates, point.seconds)
    if not (job.last or trainer.finished):
        yield Paused()
        return
    splits = [name for name in corpus.text.splits if name == "dev" or (job.tests and name.startswith("test"))]
    decoded = {split: trainer.translate(split) for split in splits}
    hypotheses = {split: each.hypotheses for split, each in decoded.items()}
    for split, lines in hypotheses.items():
        store.put(f"{trial_prefix(job.trial)}/{split}.txt", encode_lines(lines))
    translated = Translated(trainer.finished, hypotheses, len(hypotheses["dev"]) / decoded["dev"].seconds)
    yield translated if holds_gpu else _score(corpus, translated)


def _score(corpus: "core.Corpus", translated: Translated) -> Scored:
    scores = {split: corpus.score(split, lines) for split, lines in translated.hypotheses.items()}
    return Scored(
        translated.complete,
        {split: dict(each.values) for split, each in scores.items()},
        {split: dict(each.signatures) for split, each in scores.items()},
        translated.sentences_per_second,
    )
