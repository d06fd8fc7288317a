"""Trains one model, a validation at a time, so that its caller can report, pause and resume."""

import copy
import io
import math
import pickle
import time
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path

import torch
from torch import Tensor

from semnmt_core import folder as model_folder
from semnmt_core.corpus.prepared import Corpus
from semnmt_core.decoding.translator import Translator
from semnmt_core.errors import DivergedError, SemnmtError
from semnmt_core.hardware import Hardware
from semnmt_core.model import Model
from semnmt_core.training.average import AVERAGES
from semnmt_core.training.progress import Evaluation, Progress
from semnmt_core.training.schedule import Schedule, position
from semnmt_core.training.updater import Updater
from semnmt_core.training.validation import validate

# Looking at the loss waits for a GPU, so divergence is checked only this often, and at each validation.
_UPDATES_BETWEEN_CHECKS = 50
# Positions are sums of floats; one this close to a mark has reached it.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Decoded:
    hypotheses: list[str]
    seconds: float


class Trainer:
    """With a budget in updates, the weights depend on the settings alone, however often training is paused."""

    def __init__(self, corpus: Corpus, device: str | torch.device | None = None) -> None:
        self.corpus = corpus
        self._settings = corpus.settings.train
        self._hardware = Hardware.choose(self._settings.precision, device)
        torch.manual_seed(self._settings.seed)
        self.model = corpus.pipeline.model()
        with torch.no_grad():
            for source in sorted(corpus.pipeline.sources.values(), key=lambda source: source.starts_trained):
                source.initialise(self.model, corpus.pipeline.subwords)
        self.model.to(self._hardware.device)
        self._judged = AVERAGES[self._settings.average](self.model, self._settings)
        self._updater = Updater(self.model, corpus.examples("train"), self._settings, self._hardware)
        self._schedule = Schedule.planned(self._settings)
        self._progress = Progress()
        self._kept: dict[str, Tensor] = {}

    @property
    def updates(self) -> int:
        return self._progress.updates

    @property
    def parameters(self) -> int:
        return self.model.size()

    @property
    def finished(self) -> bool:
        return self._position() >= self._schedule.end

    def advance(self, until: int | None = None, pause: float = math.inf) -> Evaluation:
        """Train to the next validation, the end, update `until` or the share `pause` of the budget, and validate."""
        progress = self._progress
        started, tokens_before = time.perf_counter() - progress.seconds, progress.tokens
        loss, lr = torch.zeros((), device=self._hardware.device), 0.0
        self.model.train()
        with self._hardware.fast():
            while not (self.finished or (until is not None and self.updates >= until)):
                at = position(self._settings, self.updates + 0.5, progress.seconds)
                lr = self._settings.lr * self._schedule.factor(at)
                loss += self._update(lr)
                progress.seconds = time.perf_counter() - started
                if self.updates % _UPDATES_BETWEEN_CHECKS == 0:
                    self._check_finite(loss.item())
                if self._validations_due() > progress.validations or self._position() >= pause:
                    break
            self._check_finite(loss.item())
            self._judged.before_validation()
            progress.latest = validate(self.corpus, self._translator(self._judged.model))
        self._check_finite(progress.latest["dev_loss"])
        progress.seconds = time.perf_counter() - started
        # The validation at a pause is only reported: were it counted, pausing would change the trial.
        if self._validations_due() > progress.validations or self.finished:
            self._count_validation()
        trained = progress.tokens - tokens_before
        training = {"train_loss": loss.item() / trained, "lr": lr} if trained else {}
        return Evaluation(self.updates, progress.tokens, progress.seconds, training | progress.latest)

    def rehearse(self) -> int:
        """Make one update with no validation, so that it can be timed. Returns its target tokens."""
        before = self._progress.tokens
        self.model.train()
        with self._hardware.fast():
            self._update(0.0).item()
        return self._progress.tokens - before

    def translate(self, split: str) -> Decoded:
        """Beam search over `split` with the best weights so far."""
        model = self._judged.model
        if not self._progress.latest_is_best:
            model = copy.deepcopy(model)
            model.load_state_dict(self._kept)
        started = time.perf_counter()
        lines = self._translator(model).search(self.corpus.examples(split))
        return Decoded([self.corpus.pipeline.restore(line) for line in lines], time.perf_counter() - started)

    def export(self, folder: str | PathLike[str]) -> None:
        """Write a model folder with the best weights so far."""
        weights = _weights(self._judged.model) if self._progress.latest_is_best else self._kept
        facts = {"updates": self.updates, "synthetic": self.corpus.text.synthetic}
        model_folder.save(Path(folder), self.corpus.pipeline, weights, facts)

    def checkpoint(self) -> bytes:
        """All that `restore` needs."""
        weights = _weights(self.model)
        state = {
            "weights": weights,
            "kept": None if all(map(torch.equal, weights.values(), self._kept.values())) else self._kept,
            "average": self._judged.state(),
            "optimizer": self._updater.optimizer.state_dict(),
            "schedule": asdict(self._schedule),
            "progress": asdict(self._progress),
        }
        buffer = io.BytesIO()
        torch.save(state, buffer)
        return buffer.getvalue()

    def restore(self, checkpoint: bytes) -> None:
        try:
            state = torch.load(io.BytesIO(checkpoint), map_location="cpu", weights_only=True)
        except (RuntimeError, ValueError, OSError, EOFError, pickle.UnpicklingError) as error:
            raise SemnmtError(f"the checkpoint is damaged: {error}") from error
        self.model.load_state_dict(state["weights"])
        self._kept = state["kept"] or state["weights"]
        self._judged.restore(state.get("average"))
        self._updater.optimizer.load_state_dict(state["optimizer"])
        self._schedule = Schedule(**state["schedule"])
        self._progress = Progress(**state["progress"])

    def _update(self, lr: float) -> Tensor:
        loss, tokens = self._updater.update(self.updates, lr)
        self._progress.updates += 1
        self._progress.tokens += tokens
        self._judged.after_update(self.updates)
        return loss

    def _count_validation(self) -> None:
        if self._progress.latest_is_best:
            self._kept = _weights(self._judged.model)
        self._judged.after_counted_validation()
        self._progress.count_validation(self._validations_due())
        if self._progress.stale and not self._progress.stale % self._settings.plateau_patience:
            self._schedule = self._schedule.lowered(self._settings.plateau_factor)
        if 0 < self._settings.patience <= self._progress.stale:
            self._schedule = self._schedule.decaying_from(self._position() - _ROUNDING)

    def _position(self) -> float:
        return position(self._settings, self.updates, self._progress.seconds) + _ROUNDING

    def _validations_due(self) -> int:
        return int(self._position() * self._settings.validations)

    def _translator(self, model: Model) -> Translator:
        return Translator(self.corpus.pipeline, model, self._hardware)

    def _check_finite(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise DivergedError(f"the loss is {loss} by update {self.updates}; a lower train.lr may help")


def _weights(model: Model) -> dict[str, Tensor]:
    return {name: value.to("cpu", copy=True) for name, value in model.state_dict().items()}
