"""The weights that a trial is judged by: those being trained, or an average of them."""

import copy
from typing import Any

import torch
from torch import Tensor

from semnmt_core.model import Model
from semnmt_core.training.settings import TrainSettings


class Latest:
    """No average. `model` is what is validated, and is up to date after `before_validation`."""

    def __init__(self, trained: Model, settings: TrainSettings) -> None:
        self.model = trained

    def after_update(self, updates: int) -> None:
        pass

    def before_validation(self) -> None:
        pass

    def after_counted_validation(self) -> None:
        pass

    def state(self) -> Any:
        return None

    def restore(self, state: Any) -> None:
        pass


class Moving(Latest):
    def __init__(self, trained: Model, settings: TrainSettings) -> None:
        # Moving a copy, even to where it is, lays out its recurrent weights as cuDNN wants them.
        self.model = copy.deepcopy(trained).to(trained.embedding.weight.device)
        self._settings = settings
        self._trained, self._mean = _values(trained), _values(self.model)

    def after_update(self, updates: int) -> None:
        decay = min(self._settings.average_decay, (1 + updates) / (10 + updates))
        torch._foreach_lerp_(self._mean, self._trained, 1 - decay)

    def state(self) -> Any:
        return self._mean

    def restore(self, state: Any) -> None:
        for value, saved in zip(self._mean, state, strict=True):
            value.copy_(saved)


class Checkpoints(Moving):
    """The mean of the present weights and those of the scheduled validations before, so a pause changes nothing."""

    def __init__(self, trained: Model, settings: TrainSettings) -> None:
        super().__init__(trained, settings)
        self._earlier: list[list[Tensor]] = []
        self._stale = False

    def after_update(self, updates: int) -> None:
        self._stale = True

    def before_validation(self) -> None:
        if self._stale:
            for mean, now, *earlier in zip(self._mean, self._trained, *self._earlier, strict=True):
                mean.copy_(torch.stack([now.cpu(), *earlier]).mean(0))
        self._stale = False

    def after_counted_validation(self) -> None:
        now = [value.to("cpu", copy=True) for value in self._trained]
        self._earlier = [*self._earlier, now][1 - self._settings.average_last :]

    def state(self) -> Any:
        return super().state(), self._earlier

    def restore(self, state: Any) -> None:
        mean, self._earlier = state
        super().restore(mean)


AVERAGES: dict[str, type[Latest]] = {"none": Latest, "moving": Moving, "checkpoints": Checkpoints}


def _values(model: Model) -> list[Tensor]:
    """They share the model's memory. Buffers count, since a plug-in's may hold running statistics."""
    return [value for value in model.state_dict().values() if value.is_floating_point()]
