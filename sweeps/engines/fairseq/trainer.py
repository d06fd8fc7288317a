"""A fairseq trial. fairseq makes the updates; when to validate, what to keep and when to stop are decided here."""

import io
import json
import math
import time
import zipfile
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import semnmt_core as core
from sweeps.engines.fairseq import folder as model_folder
from sweeps.engines.fairseq.data import binarised
from sweeps.engines.fairseq.translator import BATCH_TOKENS, FairseqTranslator
from sweeps.engines.settings import TrialSettings
from sweeps.results import spent

_PROGRESS, _LAST, _BEST = "progress.json", "last.pt", "best.pt"
_ROUNDING = 1e-9


class FairseqTrainer:
    """fairseq starts when it is first needed, so a finished trial can be restored and exported without it."""

    def __init__(self, settings: TrialSettings, corpus: "core.Corpus", device: str | None = None) -> None:
        self._settings = settings
        self._corpus = corpus
        self._device = device
        self._progress = core.Progress()
        self._files: dict[str, bytes] = {}
        """fairseq's checkpoints as of the latest validation: all its state, and the best weights."""

    @property
    def updates(self) -> int:
        return self._progress.updates

    @property
    def parameters(self) -> int:
        return self._started[1]["parameters"]

    @property
    def versions(self) -> dict[str, str]:
        return self._started[1]["versions"]

    @property
    def finished(self) -> bool:
        return self._position() >= 1 or 0 < self._settings.train.patience <= self._progress.stale

    def advance(self, *, pause: float = math.inf) -> "core.Evaluation":
        """Train to the next validation, or to the share `pause` of the budget, and validate."""
        train, progress, translator = self._settings.train, self._progress, self._started[0]
        started, mark = time.perf_counter(), min(pause, (progress.validations + 1) / train.validations)
        done = translator.session.call(
            "train",
            until=math.ceil(mark * train.max_updates - _ROUNDING * train.max_updates),
            seconds=train.max_seconds and mark * train.max_seconds - progress.seconds,
        )
        progress.latest = self._validate(translator)
        progress.updates = done["updates"]
        progress.tokens += done["tokens"]
        progress.seconds += time.perf_counter() - started
        due = int(self._position() * train.validations)
        # The validation at a pause is only reported: were it counted, pausing would change the trial.
        counted = due > progress.validations
        best = progress.latest_is_best and (counted or not progress.validations)
        for name in (_LAST, _BEST) if best else (_LAST,):
            translator.session.call("save", path=name, resumable=name == _LAST)
            self._files[name] = (translator.session.folder / name).read_bytes()
        if counted:
            progress.count_validation(due)
        metrics = {"train_loss": done["loss"] / done["tokens"], "lr": done["lr"], **progress.latest}
        return core.Evaluation(progress.updates, progress.tokens, progress.seconds, metrics)

    def rehearse(self) -> int:
        """Make one update with no validation, so that it can be timed. Returns its target tokens."""
        return self._started[0].session.call("train", until=0, seconds=None)["tokens"]

    def translate(self, split: str) -> "core.Decoded":
        """Beam search over `split` with the best weights so far."""
        translator, started = replace(self._started[0], weights=_BEST), time.perf_counter()
        return core.Decoded(translator.search(self._corpus.examples(split)), time.perf_counter() - started)

    def export(self, folder: Path) -> None:
        model_folder.save(folder, self._settings, self._corpus, self._files[_BEST], self.updates)

    def checkpoint(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in {_PROGRESS: json.dumps(asdict(self._progress)).encode(), **self._files}.items():
                archive.writestr(name, content)
        return buffer.getvalue()

    def restore(self, checkpoint: bytes) -> None:
        try:
            with zipfile.ZipFile(io.BytesIO(checkpoint)) as archive:
                progress = core.Progress(**json.loads(archive.read(_PROGRESS)))
                self._files = {name: archive.read(name) for name in (_LAST, _BEST)}
        except (zipfile.BadZipFile, KeyError, ValueError, EOFError) as error:
            raise core.SemnmtError(f"the checkpoint is damaged: {error}") from error
        self._progress = replace(progress, best_rank=(progress.best_rank[0], progress.best_rank[1]))
        vars(self).pop("_started", None)

    @cached_property
    def _started(self) -> tuple[FairseqTranslator, dict[str, Any]]:
        data = binarised(self._corpus, self._settings.fairseq.python)
        translator = FairseqTranslator.start(self._settings, self._corpus.pipeline, data, self._device)
        for name, content in self._files.items():
            (translator.session.folder / name).write_bytes(content)
        facts = translator.session.call("begin", checkpoint=_LAST)
        if self._device == "cuda" and not facts["cuda"] and self._settings.train.max_seconds:
            raise core.InputError("fairseq's torch finds no GPU, so train.max_seconds would favour the other arms")
        return translator, facts

    def _validate(self, translator: FairseqTranslator) -> dict[str, float]:
        corpus = self._corpus
        loss, tokens = translator.session.call("dev_loss", batch_tokens=BATCH_TOKENS)
        if not math.isfinite(loss):
            raise core.DivergedError(f"the dev loss is {loss}; a lower fairseq.lr may help")
        return core.dev_metrics(corpus, loss, tokens, translator.search(corpus.examples("dev"), validating=True))

    def _position(self) -> float:
        return spent(self._settings.flat(), self.updates, self._progress.seconds) + _ROUNDING
