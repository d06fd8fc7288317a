"""The default engine: the core's own trainer."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import semnmt_core as core
from sweeps.engines.engine import Trainer, Translator
from sweeps.engines.fairseq.settings import PREFIX

if TYPE_CHECKING:
    from sweeps.engines.settings import TrialSettings


class Native:
    files: tuple[str, ...] = ("model.safetensors", "tables")

    def reads(self, key: str, given: Collection[str]) -> bool:
        return not key.startswith(PREFIX)

    def check(self, first: "TrialSettings", others: Iterable["TrialSettings"]) -> dict[str, str]:
        return {}

    def trainer(self, settings: "TrialSettings", corpus: "core.Corpus", device: str | None) -> Trainer:
        return core.Trainer(corpus, device)

    def load(self, folder: Path, user_dir: Path | None) -> Translator:
        if user_dir:
            raise core.InputError("is not a fairseq model, so --user-dir does not apply", folder)
        return core.load(folder)
