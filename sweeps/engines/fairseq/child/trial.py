"""What a session can be asked to do. Paths are relative to its folder."""

from __future__ import annotations

import math
import time
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import fairseq
import numpy as np
import torch
from fairseq import checkpoint_utils, tasks, utils
from fairseq.data import indexed_dataset
from fairseq.dataclass.initialize import add_defaults
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.trainer import Trainer

from sweeps.engines.fairseq.child.flags import parse
from sweeps.engines.fairseq.child.loop import Loop
from sweeps.engines.fairseq.child.rejected import rejecting

_END = 2
_FLAGS = "fairseq rejects its flags"

# fairseq keeps flags in a checkpoint. With this, torch 2.6 and later open one without running any code in it.
if hasattr(torch.serialization, "add_safe_globals"):
    torch.serialization.add_safe_globals([Namespace])
# torch's first optimiser imports its compiler, which takes a second. Here that is paid once, before any fork.
torch.optim.SGD([torch.zeros(1)], lr=1.0)


class Trial:
    def binarise(self, tokens: str, prefix: str, vocabulary: int) -> None:
        """Write what fairseq-preprocess would, from rows that are already numbers."""
        with np.load(tokens) as rows:
            values, lengths = rows["values"], rows["lengths"]
        dtype = indexed_dataset.best_fitting_int_dtype(vocabulary)
        np.insert(values.astype(dtype), np.cumsum(lengths), _END).tofile(indexed_dataset.data_file_path(prefix))
        with indexed_dataset.MMapIndexedDataset.Index.writer(indexed_dataset.index_file_path(prefix), dtype) as index:
            index.write((lengths + 1).tolist())

    def configure(self, flags: dict[str, Any], cpu: bool = True, threads: int = 1, compose: bool = True) -> None:
        """Parse the flags and, with `compose`, set up the task."""
        torch.set_num_threads(threads)
        with rejecting(_FLAGS):
            args, self.search = parse({**flags, "cpu": cpu})
            if compose:
                self.cfg = convert_namespace_to_omegaconf(args)
                add_defaults(self.cfg)
                self.cuda = not cpu and torch.cuda.is_available()
                np.random.seed(args.seed)
                utils.set_torch_seed(args.seed)
                self.task = tasks.setup_task(self.cfg.task)

    def begin(self, checkpoint: str) -> dict[str, Any]:
        """Build what training needs, and continue from `checkpoint` if that file exists."""
        cfg, task = self.cfg, self.task
        with rejecting(_FLAGS):
            model = task.build_model(cfg.model)
            self.trainer = Trainer(cfg, task, model, task.build_criterion(cfg.criterion))
            task.load_dataset("valid", combine=False, epoch=1)
            cfg.checkpoint.restore_file, cfg.checkpoint.save_dir = checkpoint, "."
        with rejecting("fairseq cannot start training"):
            self.loop = Loop(cfg, task, self.trainer, checkpoint_utils.load_checkpoint(cfg.checkpoint, self.trainer)[1])
        self.steps = self.loop.steps()
        return {
            "parameters": sum(weight.numel() for weight in model.parameters() if weight.requires_grad),
            "cuda": self.cuda,
            "versions": {"fairseq": fairseq.__version__, "fairseq's torch": str(torch.__version__)},
        }

    def train(self, until: int, seconds: float | None) -> dict[str, float]:
        """At least one update, and then up to update `until` or for `seconds`. The loss is summed, in nats."""
        deadline = math.inf if seconds is None else time.perf_counter() + seconds
        loss, tokens = 0.0, 0
        while not tokens or (self.trainer.get_num_updates() < until and time.perf_counter() < deadline):
            lr = self.trainer.get_lr()
            count, logged = next(self.steps)
            loss += float(logged["loss"]) * float(logged["sample_size"]) * math.log(2)
            tokens += int(count)
        return {"updates": self.trainer.get_num_updates(), "tokens": tokens, "loss": loss, "lr": float(lr)}

    def save(self, path: str, resumable: bool) -> None:
        self.cfg.checkpoint.no_save_optimizer_state = not resumable
        self.trainer.consolidate_optimizer()
        state = utils.move_to_cpu(self.trainer.state_dict())
        state["extra_state"]["train_iterator"] = self.loop.epochs.state_dict()
        # Meters may hold objects that cannot be loaded safely, and nothing reads them again.
        del state["extra_state"]["metrics"]
        with open(path, "wb") as file:  # noqa: PTH123
            torch.save(state, file)

    @torch.no_grad()
    def dev_loss(self, batch_tokens: int) -> tuple[float, int]:
        """The summed negative log likelihood of dev, whatever the criterion, and its target tokens."""
        model, loss, tokens = self.trainer.get_model().eval(), 0.0, 0
        for sample in self._batches(self.task.dataset("valid"), batch_tokens):
            scores = model.get_normalized_probs(model(**sample["net_input"]), True, sample).flatten(0, 1).float()
            target, pad = sample["target"].flatten(), self.task.target_dictionary.pad()
            loss += torch.nn.functional.nll_loss(scores, target, ignore_index=pad, reduction="sum").item()
            tokens += int(sample["ntokens"])
        return loss, tokens

    def generate(
        self, sources: list[list[int]], weights: str | None, batch_tokens: int, search: dict[str, Any]
    ) -> list[list[int]]:
        """The best hypothesis for each source. The user's generation flags apply only to saved `weights`."""
        # Decoding changes a model for good, and some models cannot be copied, so this one is built anew.
        with rejecting("fairseq cannot open the model"):
            model = self.task.build_model(self.cfg.model)
            state = torch.load(weights, "cpu", weights_only=True)["model"] if weights else None
            model.load_state_dict(state or self.trainer.get_model().state_dict(), model_cfg=self.cfg.model)
        settings = Namespace(**{**self.cfg.generation, **search, **(self.search if weights else {})})
        model = model.cuda() if self.cuda else model
        model.prepare_for_inference_(Namespace(generation=settings))
        generator = self.task.build_generator([model], settings)
        rows = [torch.tensor([*source, _END]) for source in sources]
        found: list[list[int]] = [[] for _ in rows]
        utils.set_torch_seed(self.cfg.common.seed)
        for sample in self._batches(self.task.build_dataset_for_inference(rows, list(map(len, rows))), batch_tokens):
            for place, hypotheses in enumerate(self.task.inference_step(generator, [model], sample)):
                found[int(sample["id"][place])] = hypotheses[0]["tokens"].tolist()
        return found

    def _batches(self, dataset: Any, tokens: int) -> Iterator[dict[str, Any]]:
        """Every row, by length. fairseq's own iterators drop or refuse a row that is longer than a batch."""
        lengths = np.array([dataset.num_tokens(row) for row in range(len(dataset))], np.int64)
        order = np.argsort(lengths, kind="stable")
        for rows in dataset.batch_by_size(order, max_tokens=max(tokens, lengths.max())) if len(order) else ():
            sample = dataset.collater([dataset[row] for row in rows])
            yield utils.move_to_cuda(sample) if self.cuda else sample
