"""The loop of fairseq-train, turned inside out so that it can pause after any update."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from fairseq.data import iterators
from fairseq_cli.train import validate


class Loop:
    def __init__(self, cfg: Any, task: Any, trainer: Any, epochs: Any) -> None:
        self.cfg = cfg
        self.task = task
        self.trainer = trainer
        self.epochs = epochs

    def steps(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each update's target tokens and logged values. Whenever this yields, a checkpoint would resume exactly."""
        cfg, trainer = self.cfg, self.trainer
        while True:
            batches = self.epochs.next_epoch_itr(shuffle=self.epochs.next_epoch_idx > cfg.dataset.curriculum)
            epoch, frequencies = self.epochs.epoch, cfg.optimization.update_freq
            groups = iterators.GroupedIterator(
                batches,
                frequencies[min(epoch, len(frequencies)) - 1],
                skip_remainder_batch=cfg.optimization.skip_remainder_batch,
            )
            if not groups.has_next():
                raise ValueError("an epoch has no updates: the corpus is smaller than one update")
            trainer.begin_epoch(epoch)
            for samples in groups:
                logged = self._update(samples)
                if not groups.has_next():
                    trainer.lr_step(epoch, self._loss_for_schedule())
                if logged is not None:
                    yield sum(sample["ntokens"] for sample in samples), logged
            self.epochs = trainer.get_train_iterator(self.epochs.next_epoch_idx, load_dataset=False)

    def _update(self, samples: list[Any]) -> dict[str, Any] | None:
        """None if half precision overflowed, and the update was left out."""
        try:
            # Left to itself, fairseq skips a batch that does not fit in memory, and may do so for ever.
            return self.trainer.train_step(samples, raise_oom=True)
        except Exception as error:
            # fairseq's search for the source of a NaN fails under recent releases of torch, which hides the NaN.
            if isinstance(error.__context__, FloatingPointError):
                raise error.__context__ from None
            raise

    def _loss_for_schedule(self) -> float | None:
        """Of fairseq's own schedules only one reads the dev loss, so the others are spared a pass over dev."""
        module = type(self.trainer.lr_scheduler).__module__
        if module.startswith("fairseq.") and not module.endswith("reduce_lr_on_plateau"):
            return None
        return validate(self.cfg, self.trainer, self.task, self.epochs, ["valid"])[0]
