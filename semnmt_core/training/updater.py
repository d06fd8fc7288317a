"""One update of the weights. Nothing in it waits for a GPU."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from semnmt_core.corpus.batches import Batch, Examples
from semnmt_core.errors import SemnmtError
from semnmt_core.hardware import Hardware
from semnmt_core.model import Model
from semnmt_core.training.feed import Feed
from semnmt_core.training.loss import smoothed_loss
from semnmt_core.training.optimizer import Optimizer
from semnmt_core.training.settings import TrainSettings

_MOST_COMPILED_SHAPES = 32


class Updater:
    def __init__(self, model: Model, examples: Examples, settings: TrainSettings, hardware: Hardware) -> None:
        self.optimizer = Optimizer(model, settings, hardware.dtype)
        self._model = model
        self._settings = settings
        self._hardware = hardware
        on_gpu = hardware.device.type == "cuda"
        self._feed = Feed(examples, settings, prefetch=on_gpu, pin=on_gpu)
        self._pieces = 1
        self._forward: Callable[[Batch], Tensor] = model
        if settings.compile:
            # A reused worker would otherwise spend its allowance of shapes on earlier trials' models.
            torch.compiler.reset()
            torch._dynamo.config.recompile_limit = _MOST_COMPILED_SHAPES
            # The features of knowledge sources, such as a batch's nodes, have no static size.
            self._forward = torch.compile(model, dynamic=None if model.sources else False)

    def update(self, number: int, lr: float) -> tuple[Tensor, int]:
        """Make update `number`. Returns its summed translation loss and its count of target tokens."""
        result = self.gradients(number)
        self.optimizer.step(lr)
        return result

    def gradients(self, number: int) -> tuple[Tensor, int]:
        """If memory runs out, this update and the later ones take their batches in twice as many pieces."""
        while True:
            batches = self._feed.batches(number, self._pieces)
            self.optimizer.forget_gradients()
            # Dropout depends on the update's number alone, so a checkpoint needs no generator state.
            self._hardware.seed(int(np.random.SeedSequence([self._settings.seed, number]).generate_state(1)[0]))
            try:
                return self._backward(batches)
            except torch.OutOfMemoryError as error:
                if all(len(batch.source) == 1 for batch in batches):
                    raise SemnmtError(
                        "one sentence does not fit in memory; lower data.max_length or model.width"
                    ) from error
                self._pieces *= 2

    def _backward(self, batches: list[Batch]) -> tuple[Tensor, int]:
        model, tokens = self._model, sum(batch.target_tokens for batch in batches)
        total = torch.zeros((), device=self._hardware.device)
        for batch in batches:
            batch = batch.to(self._hardware.device)
            with self._hardware.autocast():
                outputs = self._forward(batch)
                loss = smoothed_loss(outputs, model.embedding.table(), batch.target, self._settings.label_smoothing)
                extra = sum(model.auxiliary_losses(batch)) * (batch.target_tokens / tokens)
            (loss / tokens + extra).backward()
            total += loss.detach()
        return total, tokens
