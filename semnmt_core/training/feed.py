"""The batches of each update, made ahead of time where a GPU would otherwise wait for them."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch

from semnmt_core.corpus.batches import Batch, Epochs, Examples
from semnmt_core.training.settings import TrainSettings


class Feed:
    def __init__(self, examples: Examples, settings: TrainSettings, prefetch: bool, pin: bool) -> None:
        self._settings = settings
        self._for_epoch = examples.for_epoch
        self._begin(0, self._for_epoch(0) if self._for_epoch else examples)
        self._epoch_length = len(self._epochs)
        self._pin = pin
        self._thread = ThreadPoolExecutor(1) if prefetch else None
        self._ahead: dict[tuple[int, int], Future[list[Batch]]] = {}

    def batches(self, update: int, pieces: int) -> list[Batch]:
        """The batches of `update`, each cut into `pieces` or, if it has fewer rows than that, into single rows."""
        if self._thread is None:
            return self._make(update, pieces)
        wanted = self._ahead.get((update, pieces)) or self._thread.submit(self._make, update, pieces)
        self._ahead = {(update + 1, pieces): self._thread.submit(self._make, update + 1, pieces)}
        return wanted.result()

    def _make(self, update: int, pieces: int) -> list[Batch]:
        batches, accumulate = [], self._settings.accumulate
        for number in range(update * accumulate, (update + 1) * accumulate):
            rows = self._rows(number)
            shape = self._epochs.shape(rows)
            shape = shape and (-(-shape[0] // pieces), shape[1])
            batches += [self._examples.batch(piece, shape) for piece in np.array_split(rows, min(pieces, len(rows)))]
        return [batch.map(torch.Tensor.pin_memory) for batch in batches] if self._pin else batches

    def _rows(self, number: int) -> np.ndarray:
        """Every epoch is as long as the first. One that is cut afresh skips or repeats a few batches to be so."""
        epoch, place = divmod(number, self._epoch_length)
        if self._for_epoch and epoch != self._epoch:
            self._begin(epoch, self._for_epoch(epoch))
        return self._epochs.rows(epoch * len(self._epochs) + place % len(self._epochs))

    def _begin(self, epoch: int, examples: Examples) -> None:
        self._epoch, self._examples, settings = epoch, examples, self._settings
        self._epochs = Epochs(examples, settings.batch_tokens, settings.seed, static=settings.compile)
