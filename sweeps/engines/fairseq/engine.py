"""`engine: fairseq`."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import semnmt_core as core
from sweeps.engines.engine import Trainer, Translator
from sweeps.engines.fairseq.settings import PREFIX

if TYPE_CHECKING:
    from sweeps.engines.settings import TrialSettings

_BUDGET = ("train.max_updates", "train.max_seconds", "train.validations", "train.patience", "train.seed")


class Fairseq:
    files: tuple[str, ...] = ("fairseq",)

    def reads(self, key: str, given: Collection[str]) -> bool:
        if key == "train.batch_tokens":
            return not any(PREFIX + name in given for name in ("max_tokens", "batch_size", "max_sentences"))
        return key in _BUDGET or key.startswith(("data.", "decode.", PREFIX))

    def check(self, first: "TrialSettings", others: Iterable["TrialSettings"]) -> dict[str, str]:
        """fairseq builds the model and optimiser of `first`, and parses the flags of the `others`."""
        from sweeps.engines.fairseq.process import Session
        from sweeps.engines.fairseq.trainer import FairseqTrainer
        from sweeps.engines.fairseq.translator import recipe

        versions = FairseqTrainer(first, core.prepare(first), "cpu").versions
        for settings in others:
            Session(settings.fairseq.python).call("configure", **recipe(settings), compose=False)
        return versions

    def trainer(self, settings: "TrialSettings", corpus: "core.Corpus", device: str | None) -> Trainer:
        from sweeps.engines.fairseq.trainer import FairseqTrainer

        return FairseqTrainer(settings, corpus, device)

    def load(self, folder: Path, user_dir: Path | None) -> Translator:
        from sweeps.engines.fairseq.folder import load

        return load(folder, user_dir)
